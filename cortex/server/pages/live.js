// The Knowledge page and the mission board. Users' text only ever goes in as text nodes.
(() => {
  const byId = id => document.getElementById(id);
  const say = text => { byId("status").textContent = text; };
  const facts = (...parts) => element("p", "live-facts", parts.filter(Boolean).join(" · "));

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), {className});
    made.append(...children.filter(Boolean));
    return made;
  }

  function address(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value);
    return `${location.origin}/api/${path}?${new URLSearchParams(given)}`;
  }

  async function api(path, query, body) {
    const post = {method: "POST", headers: {"content-type": "application/json"}, body: JSON.stringify(body)};
    const response = await fetch(address(path, query), body && post).catch(() => {
      throw new Error("The server does not answer.");
    });
    const data = await response.json();
    if (!response.ok) throw new Error(`${data.error.message}. ${data.error.hint}`);
    return data;
  }

  const noteCard = note => element("article", "card live-item",
    element("h2", "", note.title || note.id),
    note.warning && element("p", "live-warning", note.warning),
    element("p", "live-text", note.content),
    facts(note.category || note.kind, note.createdAt?.slice(0, 10), note.agentId, ...note.tags, ...note.files));

  async function knowledge() {
    const project = byId("project"), form = byId("new");
    let next = 0, latest = 0, query = "";

    async function show(offset = 0) {
      const turn = ++latest, projectId = project.value;
      if (!offset) query = byId("query").value.trim();
      byId("export").href = address("knowledge/export", {projectId});
      byId("export").download = `${projectId}-knowledge.json`;
      try {
        const page = await api(query ? "knowledge/search" : "knowledge", {projectId, query, offset, limit: 20});
        if (turn !== latest) return;
        byId("notes")[offset ? "append" : "replaceChildren"](...page.results.map(noteCard));
        byId("more").hidden = (next = page.nextOffset) === null;
        const empty = query ? "No note matches." : "This project has no note yet.";
        const faults = page.problems.map(each => `Left out ${each.path}: ${each.message}.`);
        say([byId("notes").firstChild ? "" : empty, page.notice, ...faults].filter(Boolean).join(" "));
      } catch (fault) {
        say(fault.message);
      }
    }

    form.onsubmit = async event => {
      event.preventDefault();
      const note = {...Object.fromEntries(new FormData(form)), projectId: project.value || null};
      for (const key of ["tags", "files"]) note[key] = note[key].split(",").map(each => each.trim()).filter(Boolean);
      const button = form.querySelector("button");
      button.disabled = true;
      try {
        await api("knowledge", {}, note);
        form.reset();
        byId("query").value = byId("refusal").textContent = "";
        await show();
      } catch (fault) {
        byId("refusal").textContent = fault.message;
      }
      button.disabled = false;
    };
    byId("find").onsubmit = event => { event.preventDefault(); show(); };
    byId("query").oninput = event => event.target.value || show();
    byId("more").onclick = () => show(next);
    project.onchange = () => {
      history.replaceState(null, "", `?${new URLSearchParams({project: project.value})}`);
      show();
    };

    const projects = [];
    for (let offset = 0; offset !== null;) {
      const page = await api("projects", {offset});
      projects.push(...page.results);
      offset = page.nextOffset;
    }
    if (!projects.length) projects.push({id: "default", label: "default"});
    const wanted = new URLSearchParams(location.search).get("project");
    project.append(...projects.map(each => new Option(each.label, each.id, false, each.id === wanted)));
    await show();
  }

  const workCard = card => element("article", "card live-item",
    element("h4", "", card.id), element("p", "", card.summary),
    facts(card.priority, card.assignee, card.parent, card.waived && "waived"));

  function missionSection(mission, board) {
    const own = card => card.mission === mission.id && card.project === mission.project;
    const columns = byId("board").dataset.statuses.split(" ").map(status => {
      const cards = board.tasks.filter(card => own(card) && card.status === status);
      return cards.length && element("section", "", element("h3", "", status), ...cards.map(workCard));
    });
    return element("section", "",
      element("h2", "", mission.id), element("p", "", mission.summary),
      facts(mission.project, mission.status, `${mission.signed} of ${mission.tasks} signed`,
        ...board.odms.filter(own).map(odm => `${odm.id}: ${odm.status}`)),
      ...mission.problems.map(each => element("p", "live-warning", `${each.path}: ${each.message}`)),
      element("div", "live-columns", ...columns));
  }

  async function follow(shown) {
    try {
      if (!document.hidden) {
        const board = await api("board"), text = JSON.stringify(board);
        if (text !== shown) byId("board").replaceChildren(...board.missions.map(each => missionSection(each, board)));
        say(board.missions.length ? "" : "There is no mission yet. Make one with cortex mission create.");
        shown = text;
      }
    } catch (fault) {
      say(fault.message);
    }
    setTimeout(follow, 2000, shown);
  }

  (byId("board") ? follow() : knowledge()).catch(fault => say(fault.message));
})();
