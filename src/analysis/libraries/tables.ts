/** Which calls give a pandas DataFrame, and which of its attributes are columns. */
import { paths, wordSet } from '../util/words';

export const READS_TABLE = new Set(
  paths(`pandas.read_{csv,table,fwf,parquet,feather,orc,excel,stata,sql,sql_query,sql_table}
    pandas.{merge,merge_asof,get_dummies,melt} seaborn.load_dataset`)
);

/** The methods of a DataFrame that give another. */
export const KEEPS_TABLE =
  wordSet(`copy dropna drop drop_duplicates fillna ffill bfill rename merge
  join sort_values sort_index reset_index set_index query assign sample head tail astype replace melt
  explode round`);

const ATTRIBUTES = wordSet(`
  T abs add add_prefix add_suffix agg aggregate align all any append apply applymap asfreq asof
  assign astype at at_time attrs axes backfill between_time bfill bool boxplot clip columns
  combine combine_first compare convert_dtypes copy corr corrwith count cov cummax cummin cumprod
  cumsum describe diff div divide dot drop drop_duplicates droplevel dropna dtypes duplicated
  empty eq equals eval ewm expanding explode ffill fillna filter first first_valid_index flags
  floordiv from_arrow from_dict from_records ge get groupby gt head hist iat idxmax idxmin iloc
  index infer_objects info insert interpolate isetitem isin isna isnull items iteritems iterrows
  itertuples ix join keys kurt kurtosis last last_valid_index le loc lookup lt mad map mask max
  mean median melt memory_usage merge min mod mode mul multiply ndim ne nlargest notna notnull
  nsmallest nunique pad pct_change pipe pivot pivot_table plot pop pow prod product quantile query
  radd rank rdiv reindex reindex_like rename rename_axis reorder_levels replace resample
  reset_index rfloordiv rmod rmul rolling round rpow rsub rtruediv sample select select_dtypes sem
  set_axis set_flags set_index shape shift size skew sort_index sort_values sparse squeeze stack
  std style sub subtract sum swapaxes swaplevel tail take transform transpose truediv truncate
  tz_convert tz_localize unstack update value_counts values var where xs`);

/** Whether `df.name` can be nothing that pandas itself gives a table. */
export function mayBeColumn(name: string): boolean {
  return !ATTRIBUTES.has(name) && !/^(?:_|to_|progress_)/.test(name);
}
