// JupyterLab loads an extension as a container with these two methods. This one imports nothing
// from JupyterLab, so it needs no bundler.
{
  const beside = ((here) => (name) => new URL(name, here).href)(document.currentScript.src);

  const activate = async (app) => {
    const [slides, saving] = await Promise.all([import(beside("slides.js")), import(beside("saving.js"))]);
    const sheet = Object.assign(document.createElement("link"), { rel: "stylesheet", href: beside("slides.css") });
    document.head.append(sheet);
    slides.addCommand(app);
    saving.keepPictures(app.serviceManager.contents);
  };
  const plugin = { id: "stepwise-lessons:plugin", autoStart: true, activate };

  (window._JUPYTERLAB ??= {})["stepwise-lessons"] = {
    init: () => {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
}
