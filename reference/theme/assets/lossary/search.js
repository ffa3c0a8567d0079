// Ranking by the word weights that the library computed for `lossary.measures`.

const squeezed = (text) => text.toLowerCase().replace(/[\s_-]/g, "");

export class Search {
  constructor(data) {
    this.entries = Object.entries(data.entries).map(([name, entry]) => ({
      ...entry, name, words: new Map(Object.entries(entry.words)),
    }));
    this.vocabulary = [...new Set(this.entries.flatMap((entry) => [...entry.words.keys()]))];
    this.aliases = new Map(Object.entries(data.aliases));
    this.squeezed = new Map([...this.aliases].map(([alias, names]) => [squeezed(alias), names]));
    this.foreign = new Map(Object.entries(data.foreign));
    this.word = new RegExp(`[${data.han}]+|(?:(?![${data.han}])[\\p{L}\\p{N}])+`, "gu");
    this.ending = new RegExp(data.ending);
    this.denial = new RegExp(data.denial, "g");
    this.filler = new RegExp(`^(?:${data.filler})$`);
    this.synonyms = Object.entries(data.synonyms).map(([word, others]) => [word, new RegExp(others, "g")]);
  }

  /** A name without its module and arguments: torch.nn.L1Loss() is l1loss. */
  bare(query) {
    const text = query.trim().toLowerCase();
    return this.aliases.has(text) ? text : text.split(/[(@]/)[0].split(/\.|::/).pop().trim();
  }

  /** What other libraries mean by this name, as [our name, library, their name, relation]. */
  meanings(query) {
    return this.foreign.get(this.bare(query)) ?? [];
  }

  /** The names of the entries that fit, best first. */
  ranked(query) {
    const name = this.bare(query);
    const exact = this.aliases.get(name) ?? this.squeezed.get(squeezed(name)) ?? [];
    const elsewhere = this.meanings(query).map(([ours]) => ours);
    const begun = [...this.squeezed]
      .filter(([alias]) => squeezed(name) && alias.startsWith(squeezed(name)))
      .sort(([a], [b]) => a.length - b.length)
      .flatMap(([, names]) => names);
    const text = this.synonyms.reduce((text, [word, others]) => text.replace(others, ` ${word} `), query.toLowerCase());
    const denied = [...text.matchAll(this.denial)].map((match) => match[1]);
    const words = this.words(text.replace(this.denial, " "));
    // Until a word is whole, the names that it begins are the better guess.
    const whole = words.every((word) => this.vocabulary.includes(word));
    const fitting = this.fitting(words.map((word) => (begun.length ? word : this.corrected(word))), denied, text);
    return [...new Set([...exact, ...elsewhere, ...(whole ? [...fitting, ...begun] : [...begun, ...fitting])])];
  }

  words(text) {
    const all = text.match(this.word) ?? [];
    const telling = all.filter((word) => !this.filler.test(word));
    return [...new Set((telling.length ? telling : all).map((word) => word.replace(this.ending, "")))];
  }

  fitting(words, denied, text) {
    const lacks = ({ facts, words }, word) =>
      Object.hasOwn(facts, word) ? facts[word] === false : (words.get(word.replace(this.ending, "")) ?? 0) < 3;
    const allowed = this.entries.filter((entry) => denied.every((word) => lacks(entry, word)));
    const hits = allowed.map((entry) => {
      const weights = words.map((word) => weight(word, entry));
      const bonus = 2 * entry.phrases.filter((phrase) => text.includes(phrase)).length + entry.popularity / 4;
      return { name: entry.name, count: weights.filter(Boolean).length, sum: weights.reduce((a, b) => a + b, bonus) };
    });
    const most = Math.max(denied.length ? 0 : 1, words.length / 2, ...hits.map((hit) => hit.count));
    return hits.filter((hit) => hit.count >= most).sort((a, b) => b.sum - a.sum).map((hit) => hit.name);
  }

  corrected(word) {
    if (word.length < 4 || this.vocabulary.some((known) => known.startsWith(word))) return word;
    let [best, least] = [word, word.length > 7 ? 3 : 2];
    for (const known of this.vocabulary.filter((each) => each[0] === word[0])) {
      const edits = distance(word, known);
      if (edits < least) [best, least] = [known, edits];
    }
    return best;
  }
}

function weight(word, { words, chinese }) {
  if (words.has(word)) return words.get(word);
  if (/[^ -~]/.test(word)) return chinese && (chinese.includes(word) || word.includes(chinese)) ? 8 : 0;
  if (word.length < 4) return 0;
  return Math.max(0, ...[...words].filter(([known]) => known.startsWith(word)).map(([, value]) => value / 2));
}

/** The fewest insertions, deletions, changes and swaps of letters that turn `a` into `b`. */
function distance(a, b) {
  const table = [[...Array(b.length + 1).keys()]];
  for (let i = 1; i <= a.length; i++) {
    const row = (table[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(row[j - 1] + 1, table[i - 1][j] + 1, table[i - 1][j - 1] + (a[i - 1] !== b[j - 1]));
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (swapped) row[j] = Math.min(row[j], table[i - 2][j - 2] + 1);
    }
  }
  return table[a.length][b.length];
}
