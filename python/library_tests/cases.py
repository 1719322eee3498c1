"""Cells that use the real libraries."""

SETUP = """
import numpy as np, pandas as pd
X, y = np.random.default_rng(0).random((40, 3)), np.arange(40) % 2
image = np.zeros((16, 16, 3), 'uint8')
raster = dict(driver='GTiff', width=16, height=16, count=1, dtype='uint8', crs='EPSG:4326')
def points():
    import geopandas
    return geopandas.GeoDataFrame({'a': [1]}, geometry=geopandas.points_from_xy([1], [2]), crs=4326)
"""
LAYER = "driver='GeoJSON', schema={'geometry': 'Point', 'properties': {}}"
VIDEO = "cv2.VideoWriter_fourcc(*'MJPG'), 5, (16, 16)"

#: From the file to the cell that writes it, and no other but its sidecars.
WRITERS = {
    "xgb.json": "import xgboost; xgboost.XGBClassifier(n_estimators=1).fit(X, y).save_model(P)",
    "xgb.buffer": "import xgboost; xgboost.DMatrix(X).save_binary(P)",
    "lgb.txt": "import lightgbm as l; l.train({'verbose': -1}, l.Dataset(X, y), 1).save_model(P)",
    "lgb.bin": "import lightgbm; lightgbm.Dataset(X, y).save_binary(P)",
    "geopandas.gpkg": "points().to_file(P)",
    "geopandas.shp": "points().to_file(P)",
    "geopandas.geojson": "points().to_file(P)",
    "geopandas.gml": "points().to_file(P)",
    "pyogrio.fgb": "import pyogrio; pyogrio.write_dataframe(points(), P, use_arrow=True)",
    "fiona.geojson": f"import fiona; fiona.open(P, 'w', {LAYER}).close()",
    "netcdf.nc": "import netCDF4; netCDF4.Dataset(P, 'w').close()",
    "xarray.nc": "import xarray; xarray.DataArray(X, name='x').to_netcdf(P)",
    "sound.wav": "import soundfile; soundfile.write(P, X, 8000)",
    "numpy.safetensors": "from safetensors.numpy import save_file; save_file({'x': X}, P)",
    "rasterio.tif": "import rasterio as r\nwith r.open(P, 'w', **raster) as f: f.write(X[:16], 1)",
    "copy.tif": "import rasterio.shutil\nwith rasterio.MemoryFile() as m:\n"
    "    m.open(**raster).close(); rasterio.shutil.copy(m.name, P)",
    "lxml.xml": "from lxml import etree; etree.fromstring('<a/>').getroottree().write(P)",
    "c14n.xml": "from lxml import etree; etree.ElementTree(etree.XML('<a/>')).write_c14n(P)",
    "xmlfile.xml": "from lxml import etree\nwith etree.xmlfile(P) as f: f.write(etree.XML('<a/>'))",
    "cv2.png": "import cv2; cv2.imwrite(P, image)",
    "cv2.yml": "import cv2; cv2.FileStorage(P, cv2.FILE_STORAGE_WRITE).release()",
    "open.yml": "import cv2; f = cv2.FileStorage(); f.open(P, cv2.FILE_STORAGE_WRITE); f.release()",
    "cv2.avi": f"import cv2; v = cv2.VideoWriter(P, {VIDEO}); v.write(image); v.release()",
    "torch.pt": "import torch; torch.save({}, P)",
    "script.pt": "import torch as t; t.jit._trace.trace(t.nn.ReLU(), t.ones(1)).save(P)",
    "function.pt": "import torch; torch.jit._trace.trace(torch.neg, torch.ones(1)).save(P)",
    "archive.pt": "import torch; torch._C.PyTorchFileWriter(P).write_end_of_file()",
    "h5py.h5": "import h5py; h5py.File(P, 'w').close()",
    "tables.h5": "pd.DataFrame(X).to_hdf(P, key='x')",
    "polars.parquet": "import polars; polars.DataFrame(X).lazy().sink_parquet(P)",
    "arrow.parquet": "pd.DataFrame({'a': y}).to_parquet(P)",
    "duckdb.csv": "import duckdb; duckdb.sql('select 1').write_csv(P)",
    "duckdb.db": "import duckdb\nwith duckdb.connect(P) as c: "
    "c.execute('create or replace table t (a int)')",
}

#: They read what WRITERS wrote.
HARMLESS = [
    "import xgboost; m = xgboost.XGBClassifier(); m.load_model('xgb.json'); m.predict(X)",
    "import xgboost; xgboost.XGBRegressor(n_estimators=2).fit(X, y).get_booster().save_raw()",
    "import lightgbm; lightgbm.Booster(model_file='lgb.txt').predict(X)",
    "import lightgbm; lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(X, y)",
    "import geopandas; geopandas.read_file('geopandas.gpkg').to_crs(3857).plot()",
    "import geopandas; geopandas.read_file('geopandas.shp', engine='fiona')",
    "import io; points().to_file(io.BytesIO(), driver='GeoJSON')",
    "import netCDF4; netCDF4.Dataset('netcdf.nc').close()",
    "import netCDF4; netCDF4.Dataset('m', 'w', diskless=True).close()",
    "import netCDF4; netCDF4.Dataset('m', 'w', memory=1024).close()",
    "import xarray; xarray.load_dataset('xarray.nc').mean()",
    "import io, soundfile as s; s.write(io.BytesIO(), *s.read('sound.wav'), format='WAV')",
    "from safetensors.numpy import load_file, save; save(load_file('numpy.safetensors'))",
    "import rasterio\nwith rasterio.open('rasterio.tif') as f: f.read()",
    "import rasterio\nwith rasterio.MemoryFile() as m: m.open(**raster).close()",
    "import io; from lxml import etree; etree.parse('lxml.xml').write(io.BytesIO())",
    "import cv2; cv2.imread('cv2.png'); cv2.VideoCapture('cv2.avi').read(); cv2.VideoWriter()",
    "import cv2; cv2.FileStorage('cv2.yml', cv2.FILE_STORAGE_READ).release()",
    "import cv2; cv2.FileStorage('.yml', cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)",
    "import torch; torch.load('torch.pt'); net = torch.nn.Linear(3, 1)\n"
    "net(torch.ones(3)).backward(); torch.optim.Adam(net.parameters()).step()",
    "import h5py; h5py.File('h5py.h5').close()",
    "import polars; polars.scan_parquet('polars.parquet').collect(engine='streaming')",
    "pd.read_hdf('tables.h5')",
    "pd.read_parquet('arrow.parquet')",
    "import duckdb; duckdb.connect('duckdb.db').sql(\"from t, 'duckdb.csv'\").fetchall()",
    "import numba; numba.njit(lambda a: a.sum())(X)",
    "import seaborn; seaborn.histplot(y)",
    "import statsmodels.api as sm; sm.OLS(y, X).fit().summary()",
    "from sklearn import datasets, linear_model as lm, model_selection as ms\n"
    "datasets.get_data_home(); ms.cross_val_score(lm.Ridge(), X, y, n_jobs=2)",
]


def cell(name):
    return f"P = {name!r}\n{WRITERS[name]}"
