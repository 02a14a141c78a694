// Brings what was searched for into view: of the marked words the rarest, and then the longest.

const marks = Array.from(document.querySelectorAll("main mark"));
const words = (mark) => mark.textContent.toLowerCase();
const counts = new Map();
for (const mark of marks) counts.set(words(mark), (counts.get(words(mark)) ?? 0) + 1);
const [best] = marks.sort(
  (a, b) => counts.get(words(a)) - counts.get(words(b)) || words(b).length - words(a).length,
);
best?.closest("details")?.setAttribute("open", "");
best?.scrollIntoView({ block: "center" });
