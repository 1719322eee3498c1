/** GeoPandas, and pyogrio and Fiona, through which it writes. */
import {
  type Library,
  OPENS,
  READS_URL,
  WRITES_FIRST,
  WRITES_IF_GIVEN,
  WRITES_SECOND
} from './library';

/** A shapefile is several files, and a name without an extension is a folder of them. */
const LAYER = {
  sidecars: { '.shp': '.shx .dbf .prj .cpg' },
  tree: 'unless-extension'
} as const;

export const geopandas: Library = {
  effects: [
    ['.to_file', { ...WRITES_IF_GIVEN, ...LAYER }],
    ['pyogrio.{write_dataframe,write_arrow}', { ...WRITES_SECOND, ...LAYER }],
    ['pyogrio.raw.write', { ...WRITES_FIRST, ...LAYER }],
    ['fiona.open', { ...OPENS, ...LAYER }],
    ['geopandas.read_file', READS_URL]
  ],
  dataflow: {
    families: { data: 'geopandas' },
    copies: ['geopandas', { dimensions: 2 }],
    registerOnImport: 'geopandas'
  }
};
