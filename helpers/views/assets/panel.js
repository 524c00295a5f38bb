// What ipywidgets cannot be told from Python. Runs once a page, for every panel on it.
if (!window.stepwisePanels) {
  window.stepwisePanels = true;

  const set = (element, name, value) => {
    if (element && element.getAttribute(name) !== value) element.setAttribute(name, value);
  };

  const describe = (panel) => {
    for (const text of panel.querySelectorAll(".stepwise-status")) set(text, "role", "status");
    for (const slider of panel.querySelectorAll(".widget-slider")) {
      const [handle, label, value] = [".noUi-handle", ".widget-label", ".widget-readout"].map(
        (part) => slider.querySelector(part),
      );
      set(handle, "aria-label", label.textContent);
      set(handle, "aria-valuetext", value.textContent);
      set(value, "contenteditable", "false"); // it invites typing, and then ignores it
    }
  };

  // A busy or dead kernel leaves the old picture up, so the page itself must mark it.
  const compare = (panel) => {
    const drawn = panel.querySelector("[data-settings]");
    if (!drawn) return;
    const wanted = [...panel.querySelectorAll(".noUi-handle, select")].map(
      (control) => control.selectedIndex ?? Math.round(control.getAttribute("aria-valuenow")),
    );
    set(panel, "data-stale", String(wanted.join() !== drawn.dataset.settings));
    set(panel.querySelector(".widget-image"), "alt", drawn.textContent);
  };

  const update = (nodes) => {
    for (const panel of new Set(nodes.map((node) => node.closest?.(".stepwise-panel")))) {
      if (!panel) continue;
      describe(panel);
      compare(panel);
    }
  };
  const panelsIn = (node) => [node, ...(node.querySelectorAll?.(".stepwise-panel") ?? [])];

  new MutationObserver((changes) =>
    update(changes.flatMap((change) => [change.target, ...[...change.addedNodes].flatMap(panelsIn)])),
  ).observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-valuenow", "aria-valuetext"] });
  document.addEventListener("change", ({ target }) => update([target]));
  update(panelsIn(document.body));

  // To JupyterLab, a key pressed on a menu or a button is a shortcut: m turns the cell to Markdown.
  // It looks for this attribute on the focused element itself.
  document.addEventListener("focusin", ({ target }) => {
    if (target.closest?.(".stepwise-panel")) set(target, "data-lm-suppress-shortcuts", "true");
  });
}
