// Presents a notebook in place, by its cells' slide types, so that its sliders stay live.
const STEPS = { ArrowRight: 1, PageDown: 1, " ": 1, ArrowDown: 1, ArrowLeft: -1, PageUp: -1, ArrowUp: -1 };
const ZOOMS = [1.5, 1.25, 1];

// The cells on the screen after each press. A fragment adds to the slide before it.
function slidesOf(notebook) {
  const slides = [];
  for (const cell of notebook.widgets) {
    const kind = cell.model.getMetadata("slideshow")?.slide_type;
    if (kind === "skip" || kind === "notes") continue;
    if (kind === "slide" || kind === "subslide" || !slides.length) slides.push([]);
    else if (kind === "fragment") slides.push([...slides.at(-1)]);
    slides.at(-1).push(cell);
  }
  return slides;
}

function present(shell, panel) {
  const notebook = panel.content;
  const frame = notebook.node.querySelector(".jp-WindowedPanel-outer");
  const { windowingMode } = notebook.notebookConfig;
  let place = 0;

  const marked = () => notebook.node.querySelectorAll(".stepwise-on-slide");

  // A slide with room to spare gets larger type. Its answers count, so that none makes it jump.
  const enlarge = () => {
    const within = (selector) => [...notebook.node.querySelectorAll(`.stepwise-on-slide :is(${selector})`)];
    const folded = within("details:not([open])");
    const overflows = () =>
      frame.scrollHeight > frame.clientHeight ||
      within(".cm-scroller, .jp-OutputArea-output, .jp-MarkdownOutput").some((part) => part.scrollWidth > part.clientWidth);
    folded.forEach((answer) => (answer.open = true));
    for (const zoom of within("img").length ? [1] : ZOOMS) {
      panel.node.style.setProperty("--zoom", zoom);
      if (!overflows()) break;
    }
    folded.forEach((answer) => (answer.open = false));
  };

  // Pictures give up whatever height the slide lacks.
  const fit = () => {
    panel.node.style.removeProperty("--picture-height");
    const picture = notebook.node.querySelector(".stepwise-on-slide .jp-OutputArea img");
    const excess = frame.scrollHeight - frame.clientHeight;
    if (picture && excess > 0) {
      panel.node.style.setProperty("--picture-height", `${Math.max(picture.height - excess - 1, 200)}px`);
    }
  };

  const show = (wanted) => {
    const slides = slidesOf(notebook);
    place = Math.max(0, Math.min(wanted, slides.length - 1));
    marked().forEach((node) => node.classList.remove("stepwise-on-slide"));
    slides[place]?.forEach((cell) => cell.node.classList.add("stepwise-on-slide"));
    panel.node.dataset.slide = `${place + 1} / ${slides.length}`;
    document.activeElement.blur();
    frame.scrollTop = 0;
    enlarge();
    fit();
  };

  const onKey = (event) => {
    const { key, target } = event;
    const isTyping = target.closest(".cm-editor, input, textarea");
    const isOnControl = target.closest(".noUi-handle, select");
    if (target.closest(".jp-Dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (isTyping && !key.startsWith("Page") && key !== "Escape") return;
    if (isOnControl && ["ArrowUp", "ArrowDown", "Home", "End"].includes(key)) return;
    if (["Tab", "F11"].includes(key) || (key === "Enter" && target.closest("button, summary"))) return;
    // Any other key would reach JupyterLab: a clicker's "b" adds a cell, and its F5 reloads the page.
    event.preventDefault();
    event.stopPropagation();
    if (key in STEPS) show(place + STEPS[key]);
    else if (key === "Home" || key === "End") show(key === "Home" ? 0 : Infinity);
    else if (key === "Enter") marked().forEach((node) => node.querySelector("summary")?.click());
    else if (key === "Escape") isTyping ? target.blur() : stop();
  };

  const listening = new AbortController();
  const stop = () => {
    listening.abort();
    shell.currentChanged.disconnect(stop);
    marked().forEach((node) => node.classList.remove("stepwise-on-slide"));
    panel.removeClass("stepwise-deck");
    if (!notebook.isDisposed) notebook.notebookConfig = { ...notebook.notebookConfig, windowingMode };
  };

  notebook.notebookConfig = { ...notebook.notebookConfig, windowingMode: "none" }; // draw every cell
  panel.addClass("stepwise-deck");
  const options = { capture: true, signal: listening.signal };
  window.addEventListener("keydown", onKey, options);
  window.addEventListener("resize", fit, options);
  for (const event of ["load", "toggle"]) notebook.node.addEventListener(event, fit, options);
  shell.currentChanged.connect(stop);
  show(0);
}

export function addCommand({ commands, shell }) {
  const isReady = () => shell.currentWidget?.content?.notebookConfig && !shell.currentWidget.hasClass("stepwise-deck");
  commands.addCommand("stepwise:present", {
    label: "Present",
    caption: "Show this notebook as slides. Escape ends the show.",
    describedBy: { args: { type: "object", properties: {} } },
    execute: () => isReady() && present(shell, shell.currentWidget),
  });
}
