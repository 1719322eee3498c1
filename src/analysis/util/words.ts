/** A table's entries, written as text with spaces between them. */
export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

export function wordSet(text: string): ReadonlySet<string> {
  return new Set(words(text));
}

/** Like `words`, and `os.{remove,rmdir}` stands for `os.remove os.rmdir`. */
export function paths(text: string): string[] {
  const expand = (word: string): string[] => {
    const group = /\{([^}]*)\}/.exec(word);
    return group
      ? group[1].split(',').flatMap(one => expand(word.replace(group[0], one)))
      : [word];
  };
  return words(text.replace(/,\s+/g, ',')).flatMap(expand);
}

/** Everything in a text that could be a Python name. */
export function identifiers(text: string): string[] {
  return text.match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
}
