// Follow the server. Asking often holds no connection open, so any number of tabs can do it.

const POLL_MS = 150;
const RETRY_MS = 2000;
const TIMEOUT_MS = 10000;
const server = { version: null, error: null, stoppedAt: null };
let openThread = {};

function ask(path, parameters) {
  const token = new URLSearchParams(location.search).get("token");
  return fetch(`${path}?${new URLSearchParams({ token, ...parameters })}`, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
}

async function poll() {
  const wasStopped = server.stoppedAt;
  let snapshot;
  try {
    const response = await ask("data", { version: server.version });
    if (!response.ok) throw new Error(response.statusText);
    if (response.status === 200) snapshot = await response.json();
    server.stoppedAt = null;
  } catch {
    server.stoppedAt ??= new Date();
  }
  setTimeout(poll, server.stoppedAt ? RETRY_MS : POLL_MS);
  if (snapshot) {
    Object.assign(server, { version: snapshot.version, error: snapshot.error });
    load(snapshot.data);
  }
  if (snapshot || server.stoppedAt !== wasStopped) dispatchEvent(new Event("redraw"));
}

/** Return a thread as it was last read, or null. If that may be out of date, read it again. */
function readThread(id) {
  if (openThread.id !== id || openThread.version !== server.version) {
    const asked = {
      id,
      version: server.version,
      result: openThread.id === id ? openThread.result : null,
    };
    openThread = asked;
    ask("thread", { id })
      .then((response) => response.json())
      .catch(() => ({ error: { message: "The server did not send this thread." } }))
      .then((result) => ((asked.result = result), dispatchEvent(new Event("redraw"))));
  }
  return openThread.result;
}
