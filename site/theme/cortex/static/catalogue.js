// Search, filters and copying. The catalogue's text reaches the page only as text nodes.
"use strict";

window.cortexIndex = {};

(() => {
  const html = document.documentElement;
  const root = html.dataset.root;
  const COLUMNS = ["id", "label", "description", "kind", "kindName", "type", "famille",
    "sousFamille", "tags", "status", "tools", "anyToolBut", "version", "unreleased"];
  const SUGGESTIONS = 7;
  const PAGE = 40;

  const fold = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.filter(Boolean));
    return element;
  }

  // The index

  const loading = new Map();

  function load(name, read) {
    if (!loading.has(name)) {
      loading.set(name, new Promise((resolve, reject) => {
        const script = document.createElement("script");
        script.src = `${root}find/${name}.js`;
        script.onload = () => resolve(read(window.cortexIndex[name]));
        script.onerror = () => {
          loading.delete(name);
          reject(new Error("The search index could not be loaded."));
        };
        document.head.append(script);
      }));
    }
    return loading.get(name);
  }

  const loadIndex = () => load("atoms", ({ rows, ...rest }) => ({
    ...rest,
    atoms: rows.map((values, row) => {
      const atom = { row };
      COLUMNS.forEach((column, n) => { atom[column] = values[n]; });
      atom.names = [fold(atom.label), atom.id];
      atom.topics = fold([atom.famille, atom.sousFamille, atom.kindName, ...atom.tags].join(" "));
      atom.about = fold(atom.description);
      return atom;
    }),
  }));

  // The rows whose text has a word that starts with this one. search.py makes the same sum.
  async function rowsWith(word, parts) {
    const sum = [...word].slice(0, 3).reduce((all, c, n) => all + c.codePointAt(0) * 31 ** n, 0);
    const rows = new Set();
    for (const [each, gaps] of await load(`words-${sum % parts}`, (words) => words)) {
      if (each.startsWith(word)) gaps.reduce((row, gap) => (rows.add(row + gap), row + gap), 0);
    }
    return rows;
  }

  async function inBodies(term, parts) {
    const words = term.match(/[\p{L}\p{N}]{3,}/gu) ?? [];
    const found = await Promise.all(words.map((word) => rowsWith(word, parts)));
    return (row) => found.length > 0 && found.every((rows) => rows.has(row));
  }

  function place(text, term, weight) {
    const at = text.indexOf(term);
    if (at < 0) return 0;
    return at === 0 || /[^a-z0-9]/.test(text[at - 1]) ? weight : weight / 3;
  }

  function ranked(atoms, query, terms, bodies) {
    const scored = [];
    for (const atom of atoms) {
      const scores = terms.map((term, n) =>
        Math.max(...atom.names.map((name) => place(name, term, 12))) + place(atom.topics, term, 4)
        + place(atom.about, term, 3) + (bodies?.[n](atom.row) ? 0.5 : 0));
      if (!scores.every(Boolean)) continue;
      const exact = atom.names.includes(query) ? 100 : 0;
      scored.push([scores.reduce((a, b) => a + b, exact) + 1 / (2 + atom.label.length), atom]);
    }
    return scored.sort((a, b) => b[0] - a[0]).map(([, atom]) => atom);
  }

  // Shows what the metadata finds at once, and again when the bodies' words have come.
  function searcher(show, status) {
    let latest = 0;
    return async (text) => {
      const turn = ++latest;
      try {
        const index = await loadIndex();
        const query = fold(text.trim());
        const terms = query.split(/\s+/).filter(Boolean);
        if (turn !== latest) return;
        if (!terms.length) return show(index.atoms, index);
        const first = ranked(index.atoms, query, terms);
        if (first.length) show(first, index);
        const bodies = await Promise.all(terms.map((term) => inBodies(term, index.parts)));
        if (turn === latest) show(ranked(index.atoms, query, terms, bodies), index);
      } catch (fault) {
        status.textContent = fault.message;
      }
    };
  }

  // The same markup as the `row` macro's.
  function row(atom, tool) {
    const link = make("a", "", atom.label);
    // Windows takes these names for devices, so their folders have an underscore.
    const folder = atom.id.replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/, "$1_");
    link.href = `${root}atoms/${folder}/index.html`;
    return make("li", "",
      make("span", `tile k-${atom.kind}`, make("i", `i i-${atom.kind}`)),
      make("div", "",
        make("p", "name", link,
          atom.version && make("span", "version", atom.version),
          atom.unreleased && make("span", "badge warn", atom.version ? "unreleased edits" : "unreleased"),
          atom.status !== "active" && make("span", atom.status === "draft" ? "badge" : "badge bad", atom.status),
          tool && atom.anyToolBut && make("span", "badge warn", "any tool")),
        make("p", "about", atom.description),
        make("p", "meta", make("span", "", atom.kindName), make("code", "", atom.id),
          atom.famille && make("span", "", atom.famille))));
  }

  // Suggestions under a search box

  for (const form of document.querySelectorAll("form.search")) {
    const input = form.elements.q;
    const panel = form.querySelector(".found");
    const [status, list] = panel.children;
    const search = searcher((atoms) => {
      // The bodies' words arrive later, and must not take the keyboard's place in the list away.
      const chosen = list.contains(document.activeElement) && document.activeElement.href;
      list.replaceChildren(...atoms.slice(0, SUGGESTIONS).map((atom) => row(atom)));
      if (chosen) ([...list.querySelectorAll("a")].find((link) => link.href === chosen) ?? input).focus();
      const more = atoms.length > SUGGESTIONS ? ". Press Enter to see them all." : "";
      status.textContent = atoms.length ? counted(atoms.length, "result") + more : "Nothing matches.";
    }, status);
    const update = () => {
      panel.hidden = !input.value.trim();
      if (panel.hidden) loadIndex().catch(() => {});
      else search(input.value);
    };
    input.addEventListener("input", update);
    input.addEventListener("focus", () => panel.hidden && update());
    document.addEventListener("click", (event) => {
      if (!form.contains(event.target)) panel.hidden = true;
    });
    form.addEventListener("focusout", (event) => {
      if (event.relatedTarget && !form.contains(event.relatedTarget)) panel.hidden = true;
    });
    form.addEventListener("keydown", (event) => {
      const stops = [input, ...list.querySelectorAll("a")];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        event.preventDefault();
        stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
      } else if (event.key === "Escape") {
        input.focus();
        panel.hidden = true;
      }
    });
  }

  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    document.querySelector("input[type=search]")?.focus();
  });

  // The Browse page

  const FACETS = {
    type: (atom) => (atom.type === "bloc" ? [atom.kind, "bloc"] : [atom.kind]),
    famille: (atom) => (atom.famille ? [atom.famille] : []),
    tag: (atom) => atom.tags,
    status: (atom) => [atom.status],
    tool: (atom) => atom.tools,
  };

  function has(atom, facet, value) {
    if (facet === "tool" && atom.anyToolBut) return !atom.anyToolBut.includes(value);
    return FACETS[facet](atom).includes(value);
  }

  function browse(form) {
    const [status, list, more] = form.querySelector(".results").children;
    let state, found = [], index, shown = PAGE;

    const passing = (except) => found.filter((atom) => Object.keys(FACETS).every(
      (facet) => facet === except || !state.get(facet) || has(atom, facet, state.get(facet))));

    // Each choice with the number of atoms that it would leave.
    function offer(facet) {
      const atoms = passing(facet), chosen = state.get(facet) ?? "";
      const counts = new Map(chosen ? [[chosen, 0]] : []);
      const open = facet === "tool" ? atoms.filter((atom) => atom.anyToolBut) : [];
      if (open.length) index.atoms.forEach((atom) => atom.tools.forEach((t) => counts.set(t, 0)));
      for (const atom of atoms) {
        if (facet === "tool" && atom.anyToolBut) continue;
        for (const value of new Set(FACETS[facet](atom))) counts.set(value, (counts.get(value) ?? 0) + 1);
      }
      const names = new Map(facet === "type" ? Object.entries({ ...index.types, bloc: "Blocs of any type" }) : []);
      const options = [...counts].map(([value, count]) => {
        const all = count + open.filter((atom) => has(atom, facet, value)).length;
        return new Option(`${names.get(value) ?? value} (${all})`, value);
      });
      options.sort((a, b) => a.text.localeCompare(b.text));
      form.elements[facet].replaceChildren(new Option("Any", ""), ...options);
      form.elements[facet].value = chosen;
    }

    function draw() {
      if (!index) return;
      const atoms = passing();
      Object.keys(FACETS).forEach(offer);
      list.replaceChildren(...atoms.slice(0, shown).map((atom) => row(atom, state.get("tool"))));
      list.hidden = !atoms.length;
      more.hidden = atoms.length <= shown;
      status.textContent = atoms.length ? counted(atoms.length, "atom") : "Nothing matches. Try fewer words or filters.";
    }

    const search = searcher((...result) => { [found, index] = result; draw(); }, status);

    function follow() {
      state = new URLSearchParams(location.search);
      if (form.elements.q.value !== (state.get("q") ?? "")) form.elements.q.value = state.get("q") ?? "";
      shown = PAGE;
      search(form.elements.q.value);
    }

    // A filter is a step that Back undoes; a keystroke is not.
    function go(next, method) {
      history[method](null, "", location.pathname + (String(next) ? `?${next}` : ""));
      follow();
    }

    form.addEventListener("input", ({ target }) => {
      if (target.value) state.set(target.name, target.value);
      else state.delete(target.name);
      go(state, target.name === "q" ? "replaceState" : "pushState");
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("reset", () => go("", "pushState"));
    more.addEventListener("click", () => {
      const next = shown;
      shown += PAGE * 2;
      draw();
      list.children[next]?.querySelector("a").focus();
    });
    addEventListener("popstate", follow);
    follow();
  }

  document.querySelectorAll("form.browse").forEach(browse);

  // Buttons

  for (const button of document.querySelectorAll("button.copy")) {
    button.addEventListener("click", async () => {
      const code = button.parentElement.querySelector("pre");
      try {
        await navigator.clipboard.writeText(code.textContent);
      } catch {
        // A site on plain HTTP has no clipboard.
        getSelection().selectAllChildren(code);
        if (!document.execCommand("copy")) return;
      }
      button.firstChild.className = "i i-check";
      setTimeout(() => { button.firstChild.className = "i i-copy"; }, 1500);
    });
  }

  document.querySelector(".install select")?.addEventListener("change", ({ target }) => {
    document.querySelector(".install [data-target]").textContent = target.value;
  });

  // On a narrow screen the navigation scrolls sideways.
  const here = document.querySelector(".top nav [aria-current]");
  if (here) here.parentNode.scrollLeft = here.offsetLeft - (innerWidth - here.offsetWidth) / 2;

  document.querySelector("button.scheme").addEventListener("click", () => {
    html.dataset.scheme = getComputedStyle(html).colorScheme === "dark" ? "light" : "dark";
    try {
      localStorage.setItem("cortex-scheme", html.dataset.scheme);
    } catch {
      // The choice then lasts for this page alone.
    }
  });
})();
