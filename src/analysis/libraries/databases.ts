/** The drivers of database servers. */
import type { Library } from './library';

export const databases: Library = {
  effects: [
    [
      `{psycopg2,psycopg,pyodbc,pymysql,MySQLdb,mysql.connector,mariadb,pymssql,oracledb,
      cx_Oracle,asyncpg,pg8000,snowflake.connector,redshift_connector,trino.dbapi,
      databricks.sql}.connect{,().execute,().cursor().execute,().cursor().executemany}
      pymongo.MongoClient redis.{Redis,StrictRedis,from_url} asyncpg.create_pool
      elasticsearch.Elasticsearch google.cloud.bigquery.Client clickhouse_connect.get_client`,
      { effect: 'network', target: [null, 'host'] }
    ]
  ]
};
