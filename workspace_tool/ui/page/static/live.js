// Follow the server. Asking often holds no connection open, so any number of tabs can do it.

const POLL_MS = 150;
const RETRY_MS = 2000;
const TIMEOUT_MS = 10000;
const server = { version: null, error: null, stoppedAt: null };
const MAX_READINGS = 20;
const readings = new Map();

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
  if (snapshot) await afterPress();
  setTimeout(poll, server.stoppedAt ? RETRY_MS : POLL_MS);
  if (snapshot) {
    Object.assign(server, { version: snapshot.version, error: snapshot.error });
    load(snapshot.data);
  }
  if (snapshot || server.stoppedAt !== wasStopped) redraw();
}

/**
 * Return the server's last answer for a `key`, or null. Ask again if the parameters, the data or
 * the `moment` have changed since.
 */
function readFromServer(key, path, parameters, moment = null) {
  const reading = readings.get(key) ?? { result: null };
  const stamp = JSON.stringify([parameters, server.version, moment]);
  readings.delete(key);
  readings.set(key, reading);
  if (readings.size > MAX_READINGS) readings.delete(readings.keys().next().value);
  if (reading.stamp !== stamp && !reading.isPending) {
    Object.assign(reading, { stamp, isPending: true });
    ask(path, parameters)
      .then((response) => response.json())
      .catch(() => reading.result ?? { error: { message: "The server did not answer." } })
      .then(async (result) => {
        await afterPress();
        Object.assign(reading, { result, isPending: false });
        redraw();
      });
  }
  return reading.result;
}
