import { ImageOff } from "lucide-react";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

/** A link that somebody else wrote. Anything but a web or mail address stays text. */
export function OutsideLink({ href, children }: { href: unknown; children: ReactNode }) {
  if (typeof href !== "string" || !/^(https?:\/\/|mailto:)/i.test(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow" className="link">
      {children}
    </a>
  );
}

const components: Components = {
  h1: "h3",
  h2: "h3",
  h3: "h4",
  h5: "h4",
  h6: "h4",
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Loading an image would tell its host who is reading, and whatever the URL was made to carry.
  img: ({ src, alt }) => (
    <OutsideLink href={src}>
      <ImageOff className="mr-1 inline align-text-bottom" />
      {alt || "Image"}
    </OutsideLink>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** HTML in the text is shown as it was written. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
