/**
 * Runs in a page, and describes whatever falls short of WCAG 2 AA there: text under 4.5:1, or a
 * field's edge under 3:1. Large text gets no allowance.
 */
export function faintParts() {
  const { document, getComputedStyle } = globalThis;
  document.getAnimations().forEach((animation) => animation.finish());
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  // Painting resolves any colour syntax, and blends what is translucent.
  const luminance = (layers) => {
    for (const colour of ["#fff", ...layers]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => (element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : []);

  const faint = new Set();
  let checked = 0;
  const check = (element, colour, layers, least) => {
    const [dark, light] = [luminance(layers), luminance([...layers, colour])].sort((a, b) => a - b);
    const ratio = (light + 0.05) / (dark + 0.05);
    checked++;
    if (ratio < least) faint.add(`${element.localName}.${element.className}: ${colour} has ${ratio.toFixed(2)}, not ${least}`);
  };
  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility()) continue;
    const [style, layers] = [getComputedStyle(element), behind(element)];
    const isField = element.matches("input, select, textarea");
    const hasText = [...element.childNodes].some((node) => node.nodeName === "#text" && node.data.trim());
    if (hasText || isField) check(element, style.color, layers, 4.5);
    if (isField) check(element, style.borderTopColor, behind(element.parentElement), 3);
    if (element.placeholder) check(element, getComputedStyle(element, "::placeholder").color, layers, 4.5);
    const before = getComputedStyle(element, "::before");
    if (!["none", '""'].includes(before.content)) check(element, before.color, layers, 4.5);
  }
  return checked ? [...faint] : ["nothing was checked"];
}
