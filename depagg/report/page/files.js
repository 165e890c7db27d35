// Saving the answers, loading them again, and warning before they are left behind.

function tell(title, ...parts) {
  byId("message-title").textContent = title;
  setChildren(byId("message-body"), parts);
  if (!byId("message").open) byId("message").showModal();
}

// A new name for each save: a browser would rename a second download, and the command be wrong.
function newFileName() {
  const local = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  return `corrections-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.conllu`;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function commandBox(command) {
  const box = html("pre", { id: "command" }, command);
  const copy = async ({ currentTarget }) => {
    getSelection().selectAllChildren(box);
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    currentTarget.textContent = copied ? "Copied" : "Selected: copy it with your keys";
  };
  return [box, button("Copy the command", null, copy, { class: "primary" })];
}

function save() {
  const text = writeCorrections();
  if (!text) return tell("Nothing to save yet", html("p", {}, "Answer for a word first."));
  const [before, after, isPython] = DATA.next;
  const name = newFileName();
  const moved = sentences.flatMap(({ words }) => words.filter((word) => word.state === "moved" && savedArc(word)[0] !== "_"));
  download(name, text);
  answers.markSaved();
  tell(
    `Saved ${counted(answers.words.length, "answer")}`,
    moved.length ? html("p", { class: "why moved" }, `The file also holds ${counted(moved.length, "arc")} that the page moved to keep a tree, and that you have not checked.`) : null,
    html("p", {}, html("code", {}, name), " is among your downloads. Move it to the folder where you ran depagg, and ", isPython ? "add it to the same call:" : "run this there:"),
    commandBox(before + name + after),
  );
}

async function load(file) {
  let step;
  try {
    step = readCorrections(await file.text());
  } catch (error) {
    const advice = "Choose a CoNLL-U file that this page saved, or mend that line.";
    return tell("Nothing was loaded", html("p", {}, html("bdi", {}, file.name), `, ${error.message}.`), html("p", {}, advice));
  }
  if (!step.arcs.length) {
    return tell("Nothing was loaded", html("p", {}, html("bdi", {}, file.name), " has no new answer for any sentence on this page."));
  }
  const [loaded, wasSaved] = [step.arcs.length, !answers.words.length];
  const differs = ([number, id, head, deprel]) => wordAt(number, id).state === "answered" && !sameArc(wordAt(number, id), { head, deprel });
  const replaced = step.arcs.filter(differs).length;
  answers.add(step);
  if (wasSaved) answers.markSaved();
  openView();
  tell(
    `Loaded ${counted(loaded, "answer")}`,
    replaced ? html("p", {}, `They replace ${counted(replaced, "answer")} given here. Undo takes the whole file back.`) : null,
    step.elsewhere.length ? html("p", {}, `Not on this page, but kept for the next save: ${counted(step.elsewhere.length, "sentence")}.`) : null,
  );
}

function showSaveState() {
  byId("save").classList.toggle("primary", answers.isUnsaved);
  byId("unsaved").textContent = answers.isUnsaved ? "unsaved answers" : answers.words.length ? "saved" : "";
  byId("unstored").hidden = answers.isStored;
}

byId("save").addEventListener("click", save);
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await load(target.files[0]);
  target.value = "";
});
addEventListener("beforeunload", (event) => answers.isUnsaved && event.preventDefault());
answers.addEventListener("change", showSaveState);
showSaveState();
