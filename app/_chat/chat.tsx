import { ArrowDown, CircleAlert, SquarePen } from "lucide-react";
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import type { ChatAgent } from "@/lib/chat";
import { isEnded, needsCaller } from "@/lib/task-state";
import { createChatClient } from "./client";
import { Composer, type ComposerHandle } from "./composer";
import { Conversation } from "./conversation";
import { keep, randomId, recall } from "./storage";
import { Turn } from "./turn";
import { useStickToEnd } from "./use-stick-to-end";

export function Chat({ agent }: { agent: ChatAgent }) {
  const [secret] = useState(() => recall("secret") ?? keep("secret", randomId()));
  const [id, setId] = useState(() => recall("conversation") ?? keep("conversation", randomId()));
  const conversation = useMemo(
    () => new Conversation(createChatClient(location.origin + location.pathname, secret, id)),
    [secret, id],
  );
  const state = useSyncExternalStore(conversation.subscribe, () => conversation.state);
  const { loaded, tasks, earlier, problem, reconnecting } = state;
  const { scroller, content, atEnd, toEnd } = useStickToEnd();
  const composer = useRef<ComposerHandle>(null);

  useEffect(() => {
    const loadIfVisible = () => void (document.hidden || conversation.load());
    void conversation.load();
    document.addEventListener("visibilitychange", loadIfVisible);
    return () => {
      document.removeEventListener("visibilitychange", loadIfVisible);
      conversation.close();
    };
  }, [conversation]);

  function startOver() {
    // Nobody could read what they go on to say.
    for (const task of tasks) if (!isEnded(task.state)) void conversation.stop(task.id);
    setId(keep("conversation", randomId()));
    composer.current?.focus();
  }

  const linkEnded = problem?.code === "link-ended";
  const working = linkEnded ? undefined : tasks.findLast((task) => !needsCaller(task.state));
  return (
    <div className="chat">
      <header>
        <Avatar name={agent.name} />
        <h1>{agent.name}</h1>
        {tasks.length > 0 && !linkEnded && <StartOver onConfirm={startOver} />}
      </header>
      <main>
        <div ref={scroller} className="scroller" role="region" aria-label="Conversation" tabIndex={0}>
          <div ref={content} className="column">
            {loaded && tasks.length === 0 && (
              <Welcome agent={agent} onPick={(text) => composer.current?.fill(text)} />
            )}
            {earlier && (
              <button className="button earlier" onClick={conversation.loadEarlier}>
                Show earlier messages
              </button>
            )}
            {/* Made with its first content, so that a screen reader does not read the whole history out. */}
            {loaded && (
              <div role="log" aria-label="Messages" className="log">
                {tasks.map((task) => (
                  <Turn
                    key={task.id}
                    task={task}
                    agentName={agent.name}
                    conversation={conversation}
                    live={!linkEnded}
                  />
                ))}
              </div>
            )}
          </div>
        </div>
        <div className="column dock">
          {!atEnd && (
            <button className="icon to-end" aria-label="Go to the latest message" onClick={toEnd}>
              <ArrowDown />
            </button>
          )}
          <p role="status" className="hint">
            {reconnecting && "The connection was lost. Reconnecting…"}
          </p>
          {problem && (
            <div role="alert" className="problem">
              <CircleAlert />
              <p>{problem.message}</p>
              {!loaded && !linkEnded && (
                <button className="button" onClick={() => conversation.load()}>
                  Try again
                </button>
              )}
            </div>
          )}
          <Composer
            handle={composer}
            maxBytes={agent.maxBytes}
            ready={loaded && !linkEnded}
            answers={conversation.asking?.id}
            onSend={(message) => conversation.send(message).finally(toEnd)}
            onStop={working && (() => conversation.stop(working.id))}
          />
        </div>
      </main>
    </div>
  );
}

const Avatar = ({ name }: { name: string }) => (
  <span className="avatar" aria-hidden>
    {[...name][0]?.toUpperCase()}
  </span>
);

function Welcome({ agent, onPick }: { agent: ChatAgent; onPick: (text: string) => void }) {
  return (
    <div className="welcome">
      <Avatar name={agent.name} />
      <h2>{agent.name}</h2>
      <p>{agent.description}</p>
      <div className="examples">
        {agent.examples.map((text) => (
          <button key={text} className="button" onClick={() => onPick(text)}>
            <span>{text}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

/** A dialog of the page's own, since a frame may not open the browser's. */
function StartOver({ onConfirm }: { onConfirm: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  function confirm() {
    dialog.current?.close();
    onConfirm();
  }
  return (
    <>
      <button className="button start-over" onClick={() => dialog.current?.showModal()}>
        <SquarePen />
        <span>New conversation</span>
      </button>
      <dialog ref={dialog} aria-labelledby="start-over">
        <h2 id="start-over">Start a new conversation?</h2>
        <p>You will not be able to come back to this one.</p>
        <div>
          <button className="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button className="button primary" onClick={confirm}>
            Start anew
          </button>
        </div>
      </dialog>
    </>
  );
}
