// Ranks the atoms for a query. MiniSearch scores them by BM25; this file says what a word is.
"use strict";

window.cortexIndex = {};

const cortexSearch = (() => {
  const COLUMNS = ["id", "label", "description", "kind", "kindName", "topics", "version", "facets",
    "anyToolBut", "changing"];
  const BOOST = { name: 2, topics: 0.7, description: 1 };
  // A word in a body counts for much less than one that the author chose to describe it with.
  const BODY = 0.15;
  // Plugins often hold copies of one agent, which would otherwise fill the first screen.
  const COPY = 0.5;
  const SMALL_WORDS = new Set(`a about after all also am an and any are as at be been being but by
    can could d did do does doing for from get give had has have he help her here him his how i if in
    into is it its just let like ll m make may me might more most much my need no not of on or our out
    over please re s she should so some such t than that the their them then there these they this
    those to too up us ve very want was we were what when where which while who why will with would
    you your`.split(/\s+/));

  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "");

  // `PostgreSQL` is found whole and by its parts. Chinese and Japanese have no spaces.
  function words(text) {
    const spaced = fold(text).replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ");
    return (spaced.match(/[\p{L}\p{N}]+(?:\+\+|#)?/gu) ?? []).flatMap((word) => {
      const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
      return (parts.length > 1 ? [word, ...parts] : parts).map((each) => each.toLowerCase());
    });
  }

  // Asks again after a failure, and never after a success.
  function once(compute) {
    let result;
    return () => (result ??= compute().catch((fault) => { result = null; throw fault; }));
  }

  const load = (name) => new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `${document.documentElement.dataset.root}find/${name}.js`;
    script.onload = () => resolve(window.cortexIndex[name]);
    script.onerror = () => reject(new Error("The search index could not be loaded. Reload the page."));
    document.head.append(script);
  });

  const library = once(() => load("library"));
  const atoms = once(async () => (await load("atoms")).map(
    (values) => Object.fromEntries(COLUMNS.map((column, n) => [column, values[n]]))));

  async function indexOf(fields, documents) {
    const [{ MiniSearch, stemmer }, all] = await Promise.all([library(), documents]);
    const stems = new Map();
    const processTerm = (word) => stems.get(word) ?? stems.set(word, stemmer(word)).get(word);
    const index = new MiniSearch({ fields, tokenize: words, processTerm });
    await index.addAllAsync(all.map((each, id) => ({ ...each, id })), { chunkSize: 200 });
    return index;
  }

  const headers = once(() => indexOf(Object.keys(BOOST), atoms().then((all) => all.map((atom) => ({
    name: [...new Set(words(`${atom.label} ${atom.id}`))].join(" "),
    topics: `${atom.topics} ${atom.kindName}`,
    description: atom.description,
  })))));
  const bodies = once(() => indexOf(["text"], load("words").then((all) => all.map((text) => ({ text })))));

  function ranked(all, query, [header, body]) {
    const typed = words(query), telling = typed.filter((word) => !SMALL_WORDS.has(word));
    const scores = new Map();
    for (const word of new Set(telling.length ? telling : typed)) {
      // The last word may be unfinished. One that no header has may be misspelt.
      const prefix = word === typed.at(-1) && /[\p{L}\p{N}]$/u.test(query);
      const find = (index, fuzzy) => index?.search(word, { boost: BOOST, prefix, fuzzy }) ?? [];
      const inBodies = find(body, false);
      let found = [find(header, false), inBodies];
      const slips = word.length < 4 ? 0 : word.length < 6 || inBodies.length ? 1 : 2;
      for (let fuzzy = 1; fuzzy <= slips && !found[0].length; fuzzy++) {
        found = [find(header, fuzzy), inBodies.length ? inBodies : find(body, fuzzy)];
      }
      found.forEach((hits, n) => hits.forEach(
        ({ id, score }) => scores.set(id, (scores.get(id) ?? 0) + score * (n ? BODY : 1))));
    }
    const name = fold(query.trim()).toLowerCase();
    all.forEach((atom, id) => {
      if (atom.id === name || atom.label.toLowerCase() === name) scores.set(id, Number.MAX_VALUE);
    });
    const best = () => [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
    const seen = new Set();
    for (const [id, score] of best()) {
      if (seen.has(all[id].description)) scores.set(id, score * COPY);
      if (all[id].description) seen.add(all[id].description);
    }
    return best().map(([id]) => all[id]);
  }

  let hasBodies = false;

  // Gives `show` what the headers find at once, and then the final order, with the bodies' words.
  return async (query, show) => {
    const all = await atoms();
    if (!query.trim()) return show(all, true);
    const header = await headers();
    const first = hasBodies ? [] : ranked(all, query, [header]);
    if (first.length) show(first, false);
    const body = await bodies();
    hasBodies = true;
    return show(ranked(all, query, [header, body]), true);
  };
})();
