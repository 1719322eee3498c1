/** The modules that parse text into lists, dictionaries or trees. */
import type { Library } from './library';

export const parsers: Library = {
  dataflow: {
    families: { object: 'csv json ast yaml bs4' },
    behaviours: { look: 'json.dumps' },
    standard: 'json csv ast',
    setters: 'csv.field_size_limit',
    parsers: 'json.{load,loads} yaml.{safe_load,load} ast.literal_eval'
  }
};
