// What Streamlit runs for each part of the playground, on mounting and whenever its data or the theme changes.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = new URL("./", location.origin + location.pathname.replace(/\/$/, ""));
  parentElement.piece ??= import(new URL(`lab/${data.assets}/js/playground/parts.js`, root)).then(({ mount }) =>
    mount(parentElement, { ...data, root }),
  );
  parentElement.piece.then((piece) => piece.update(data, () => setTriggerValue("changed", Date.now())));
  return () => {
    parentElement.piece.then((piece) => piece.close());
    delete parentElement.piece;
  };
}
