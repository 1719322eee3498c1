"""Wrappers for the libraries whose effects raise no audit event, and which covers which."""

# The module that holds a library's wrappers is compiled only once that library is imported.
WRAPPERS = {
    "sqlite": "sqlite3.dbapi2",
    "http": "requests.adapters httpx httpx2",
    "aio": "aiohttp.connector aiodns",
    "duckdb": "duckdb",
    "arrow": """
        pyarrow pyarrow.csv pyarrow.dataset pyarrow.feather pyarrow.fs pyarrow.orc pyarrow.parquet
    """,
    "gdal": "fiona pyogrio.raw rasterio rasterio.shutil",
    "writers": """
        cv2 dbm.gnu dbm.ndbm lightgbm.basic lxml.etree netCDF4 safetensors scipy.io soundfile
        tables.file xgboost.core
    """,
    "native": "polars h5py torch.serialization xarray.backends.file_manager",
    "memmap": "numpy",
    "workers": "joblib._parallel_backends",
    "drivers": """
        psycopg2 psycopg pyodbc pymssql MySQLdb mysql.connector mariadb oracledb cx_Oracle
        MySQLdb.connections mysql.connector.connection_cext
    """,
}
