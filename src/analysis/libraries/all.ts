/** The list of the libraries that are described in this folder. */
import { archives } from './archives';
import { builtins } from './builtins';
import { catboost } from './catboost';
import { charts } from './charts';
import { compilers } from './compilers';
import { ctypes } from './ctypes';
import { dask } from './dask';
import { databases } from './databases';
import { duckdb } from './duckdb';
import { faiss } from './faiss';
import { fsspec } from './fsspec';
import { gdal } from './gdal';
import { geopandas } from './geopandas';
import { hdf5 } from './hdf5';
import { http } from './http';
import { images } from './images';
import { ipython } from './ipython';
import { joblib } from './joblib';
import { logging } from './logging';
import { lxml } from './lxml';
import { matplotlib } from './matplotlib';
import { models } from './models';
import { networkx } from './networkx';
import { numpy } from './numpy';
import { opencv } from './opencv';
import { os } from './os';
import { pandas } from './pandas';
import { parsers } from './parsers';
import { pathlib } from './pathlib';
import { pickle } from './pickle';
import { plotly } from './plotly';
import { polars } from './polars';
import { processes } from './processes';
import { pyarrow } from './pyarrow';
import { random } from './random';
import { rasterio } from './rasterio';
import { safetensors } from './safetensors';
import { scipy } from './scipy';
import { seaborn } from './seaborn';
import { shelve } from './shelve';
import { shutil } from './shutil';
import { sklearn } from './sklearn';
import { sockets } from './sockets';
import { soundfile } from './soundfile';
import { sqlalchemy } from './sqlalchemy';
import { sqlite } from './sqlite';
import { standard } from './standard';
import { statsmodels } from './statsmodels';
import { sympy } from './sympy';
import { tensorflow } from './tensorflow';
import { testing } from './testing';
import { torch } from './torch';
import { tqdm } from './tqdm';
import { xarray } from './xarray';

// prettier-ignore
export const LIBRARIES = [
  archives, builtins, catboost, charts, compilers, ctypes, dask, databases,
  duckdb, faiss, fsspec, gdal, geopandas, hdf5, http, images, ipython, joblib,
  logging, lxml, matplotlib, models, networkx, numpy, opencv, os, pandas,
  parsers, pathlib, pickle, plotly, polars, processes, pyarrow, random,
  rasterio, safetensors, scipy, seaborn, shelve, shutil, sklearn, sockets,
  soundfile, sqlalchemy, sqlite, standard, statsmodels, sympy, tensorflow,
  testing, torch, tqdm, xarray
];
