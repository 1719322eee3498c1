/** pandas, and the tables of other libraries that have its methods. */
import {
  type Library,
  READS_URL,
  WRITES_FIRST,
  WRITES_IF_GIVEN,
  WRITES_SECOND
} from './library';

export const pandas: Library = {
  aliases: { pd: 'pandas' },
  effects: [
    [
      `.to_{csv,json,excel,pickle,feather,stata,orc,xml,html,latex,markdown,string}`,
      WRITES_IF_GIVEN
    ],
    [
      '.to_parquet',
      { ...WRITES_IF_GIVEN, tree: [null, 'partition_cols', 'partition_on'] }
    ],
    ['pandas.ExcelWriter', WRITES_FIRST],
    ['.to_hdf', WRITES_IF_GIVEN],
    ['pandas.HDFStore', WRITES_FIRST],
    ['pandas.to_pickle', WRITES_SECOND],
    ['.to_sql', { effect: 'write', target: [1, 'con'] }],
    [
      'pandas.read_sql{,_query,_table}',
      { effect: 'network', target: [1, 'con'], when: 'url' }
    ],
    [
      'pandas.read_{csv,table,fwf,json,html,xml,excel,parquet,feather,orc,pickle,stata,sas}',
      READS_URL
    ]
  ],
  results: { handle: 'pandas.{ExcelWriter,HDFStore}()' },
  dataflow: {
    families: { data: 'pandas' },
    behaviours: {
      fresh: `pandas.{concat,merge,get_dummies,crosstab,pivot_table,to_datetime,cut,to_timedelta,
        qcut,melt,isna,notna,merge_asof}`
    },
    copies: [
      'pandas.{DataFrame,crosstab,pivot_table,MultiIndex}',
      { dimensions: 2 }
    ],
    constants: 'pandas.{NA,NaT}',
    picklers: 'pandas.to_pickle',
    unpicklers: 'pandas.read_pickle',
    readOnly: `contains head tail describe info median mode idxmin idxmax abs cummax cummin corr cov
      quantile unique nunique value_counts nlargest nsmallest isna isnull notna notnull isin between
      duplicated dropna fillna ffill bfill drop drop_duplicates rename merge sort_values sort_index
      reset_index set_index reindex pivot pivot_table melt stack unstack explode agg aggregate apply map
      applymap transform query where mask diff shift rank pct_change to_list to_dict equals memory_usage
      select_dtypes`,
    readOnlyOnData: `sample add sub mul div pow mod eq ne lt le gt ge size first last interpolate
      corrwith skew kurt sem nth cumcount floor ceil normalize extract findall match len pad to_period
      to_timestamp tz_localize tz_convert asfreq add_prefix add_suffix rename_axis set_axis swaplevel
      droplevel convert_dtypes combine_first compare assign pipe eval factorize get_loc get_indexer
      difference intersection union symmetric_difference first_valid_index last_valid_index to_records
      to_series to_datetime autocorr ngroup ohlc kurtosis truediv floordiv divide multiply combine align
      reindex_like reorder_levels truncate sortlevel get_dummies cat slice extractall wrap removeprefix
      removesuffix rsplit fullmatch day_name month_name isocalendar total_seconds rename_categories
      reorder_categories add_categories set_categories remove_unused_categories as_ordered
      progress_apply progress_map date time weekday isoformat timestamp is_integer`,
    views: `to_numpy to_frame get_group get_level_values infer_objects ewm between_time at_time groupby
      rolling expanding resample xs`,
    toPlain: 'to_list to_dict',
    masks: `isin isna isnull notna notnull between duplicated contains startswith endswith`,
    takeInplace: `bfill clip drop drop_duplicates dropna eval ffill fillna interpolate mask query rename
      rename_axis replace reset_index set_index sort_index sort_values where`,
    takeColumns: 'assign map',
    holdLists: 'read_json read_pickle json_normalize findall rsplit',
    plots: `plot hist boxplot bar barh line scatter pie box area kde density hexbin`,
    evaluateText: 'eval evaluate sqldf'
  }
};
