import { useEffect, useRef, useState } from "react";

/** How far from the end still counts as being there, in pixels. */
const slack = 48;

/** Keeps the end of growing content in view, unless the reader has scrolled up from it. */
export function useStickToEnd() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const sticks = useRef(true);
  const [atEnd, setAtEnd] = useState(true);

  useEffect(() => {
    const box = scroller.current;
    if (!box || !content.current) return;
    let lastTop = box.scrollTop;
    const onScroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = box;
      // Content that grows also moves the end away, so only a move upwards lets go.
      sticks.current =
        scrollHeight - scrollTop - clientHeight < slack || (sticks.current && scrollTop >= lastTop);
      lastTop = scrollTop;
      setAtEnd(sticks.current);
    };
    const observer = new ResizeObserver(() => sticks.current && box.scrollTo({ top: box.scrollHeight }));
    observer.observe(box);
    observer.observe(content.current);
    box.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, []);

  function toEnd() {
    sticks.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }

  return { scroller, content, atEnd, toEnd };
}
