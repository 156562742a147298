// Suggestions and filtered lists. The catalogue's text reaches the page only as text nodes.
"use strict";

(() => {
  const root = document.documentElement.dataset.root;
  const SUGGESTIONS = 7;
  const PAGE = 40;

  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.filter(Boolean));
    return element;
  }

  // An answer to an earlier query is dropped.
  function searcher(show, status) {
    let latest = 0;
    return (query) => {
      const turn = ++latest;
      cortexSearch(query, (...result) => turn === latest && show(...result))
        .catch((fault) => { status.textContent = fault.message; });
    };
  }

  // The same markup as the `row` macro's. `power` is the kind that the list is filtered by.
  function row(atom, power) {
    const link = make("a", "", atom.label);
    // Windows takes these names for devices, so their folders have an underscore.
    const folder = atom.id.replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/, "$1_");
    link.href = `${root}atoms/${folder}/index.html`;
    const { release = [], status: [status], famille = [] } = atom.facets;
    const change = { coming: "from the next release", going: "until the next release" }[atom.changing[power]];
    return make("li", "",
      make("span", `tile k-${atom.kind}`, make("i", `i i-${atom.kind}`)),
      make("div", "",
        make("p", "name", link,
          atom.version && make("span", "version", atom.version),
          release.includes("coming") && make("span", "badge warn", atom.version ? "unreleased edits" : "unreleased"),
          status !== "active" && make("span", status === "draft" ? "badge" : "badge bad", status),
          power && atom.anyToolBut && make("span", "badge warn", "any tool"),
          change && make("span", "badge outline busy", `has this power ${change}`)),
        make("p", "about", atom.description),
        make("p", "meta", make("span", "", atom.kindName), make("code", "", atom.id),
          famille[0] && make("span", "", famille[0]))));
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
      if (!panel.hidden) search(input.value);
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

  // A list with filters. They are in the address, and the reader's place is in the history.

  function has(item, facet, value) {
    if (facet === "tool" && item.anyToolBut) return !item.anyToolBut.includes(value);
    return item.facets[facet]?.includes(value);
  }

  // `finder` makes the function that finds the items, and `draw` makes one item's element.
  function filtered(form, finder, draw) {
    const [status, list, more] = form.querySelector(".results").children;
    const selects = [...form.querySelectorAll("select")], query = form.elements.q;
    let state, found = [], shown, top;

    const passing = (except) => found.filter((item) => selects.every(
      ({ name }) => name === except || !state.get(name) || has(item, name, state.get(name))));

    // Each choice with the number of items that it would leave.
    function offer(select) {
      const { name } = select, items = passing(name), chosen = state.get(name) ?? "";
      const counts = new Map(chosen ? [[chosen, 0]] : []);
      const open = new Set(name === "tool" ? items.filter((item) => item.anyToolBut) : []);
      if (open.size) found.forEach((item) => item.facets.tool?.forEach((tool) => counts.set(tool, 0)));
      for (const item of items.filter((each) => !open.has(each))) {
        for (const value of new Set(item.facets[name])) counts.set(value, (counts.get(value) ?? 0) + 1);
      }
      const names = new Map(Object.entries(JSON.parse(select.dataset.names)));
      const options = [...counts].map(([value, count]) => {
        const all = count + [...open].filter((item) => has(item, name, value)).length;
        return new Option(`${names.get(value) ?? value} (${all})`, value);
      });
      select.replaceChildren(new Option("Any", ""), ...options.sort((a, b) => a.text.localeCompare(b.text)));
      select.value = chosen;
      select.disabled = !options.length;
    }

    function redraw() {
      const items = passing();
      selects.forEach(offer);
      list.replaceChildren(...items.slice(0, shown).map((item) => draw(item, state)));
      list.hidden = !items.length;
      more.hidden = items.length <= shown;
      status.textContent = items.length ? counted(items.length, "result") : "Nothing matches. Try other words or fewer filters.";
    }

    const find = finder((items, isFinal) => {
      found = items;
      redraw();
      if (top !== undefined) scrollTo(0, top);
      if (isFinal) top = undefined;
    }, status);

    function follow() {
      state = new URLSearchParams(location.search);
      if (query && query.value !== (state.get("q") ?? "")) query.value = state.get("q") ?? "";
      ({ shown = PAGE, top } = history.state ?? {});
      find(query?.value);
    }

    const keepPlace = () => history.replaceState({ shown, top: scrollY }, "");

    // A filter is a step that Back undoes; a keystroke is not.
    function go(next, method) {
      keepPlace();
      history[method](null, "", location.pathname + (String(next) ? `?${next}` : ""));
      follow();
    }

    form.addEventListener("input", ({ target }) => {
      if (target.value) state.set(target.name, target.value);
      else state.delete(target.name);
      go(state, target === query ? "replaceState" : "pushState");
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("reset", () => go("", "pushState"));
    more.addEventListener("click", () => {
      const next = shown;
      shown += PAGE * 2;
      redraw();
      list.children[next]?.querySelector("a, summary")?.focus();
    });
    // The browser would scroll before the rows are there.
    history.scrollRestoration = "manual";
    addEventListener("click", ({ target }) => target.closest("a") && keepPlace());
    addEventListener("beforeunload", keepPlace);
    addEventListener("popstate", follow);
    follow();
  }

  const browse = document.forms.Browse, listing = document.forms.Privileges ?? document.forms.Fleet;
  if (browse) {
    filtered(browse, searcher, (atom, state) => row(
      atom, state.get("power") ?? (state.get("tool") === "Bash" ? "shell" : state.get("tool") && "tool")));
  }
  if (listing) {
    const items = [...listing.querySelectorAll("[data-facets]")].map(
      (element) => ({ element, facets: JSON.parse(element.dataset.facets) }));
    filtered(listing, (show) => () => show(items, true), (item) => item.element);
  }
})();
