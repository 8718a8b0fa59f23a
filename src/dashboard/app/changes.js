// Listens for changes to the hub.
//
// A browser opens at most six connections to a server. So only one tab has the stream, and relays it.
import { refreshPage } from "./refresh.js";

const SHARED_NAME = "director-changes";
const RECONNECT_DELAY_MS = 1000;
/** A hidden tab shows only its title, which counts the waiting questions. */
const HIDDEN_TAB_DELAY_MS = 10_000;

const channel = new BroadcastChannel(SHARED_NAME);
let streamController = new AbortController();
/** @type {ReturnType<typeof setTimeout> | undefined} */
let delayedRefresh;

function handleChange() {
  if (!document.hidden) {
    refreshPage();
    return;
  }
  delayedRefresh ??= setTimeout(() => {
    delayedRefresh = undefined;
    refreshPage();
  }, HIDDEN_TAB_DELAY_MS);
}

function relayChange() {
  channel.postMessage(null);
  handleChange();
}

/**
 * Relays each message and each lost connection, until `signal` aborts. The first message is immediate.
 * @param {AbortSignal} signal
 */
async function readStream(signal) {
  while (!signal.aborted) {
    const source = new EventSource("/changes");
    const { promise: streamEnd, resolve: endStream } = Promise.withResolvers();
    source.addEventListener("message", relayChange);
    source.addEventListener("error", endStream);
    signal.addEventListener("abort", endStream);
    await streamEnd;
    signal.removeEventListener("abort", endStream);
    source.close();
    if (!signal.aborted) {
      relayChange();
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
    }
  }
}

/** Ends this tab's stream or its wait for one, and returns the signal for the next. */
function resetStream() {
  streamController.abort();
  streamController = new AbortController();
  return streamController.signal;
}

/** @param {"steal" | "wait"} lockMode */
async function readSharedStream(lockMode) {
  const signal = resetStream();
  const options = lockMode === "steal" ? { steal: true } : { signal };
  try {
    await navigator.locks.request(SHARED_NAME, options, () => readStream(signal));
  } catch (error) {
    if (!(error instanceof DOMException && error.name === "AbortError")) {
      throw error;
    }
    if (!signal.aborted) {
      // Another tab has stolen the lock.
      readSharedStream("wait");
    }
  }
}

function updateStream() {
  if (navigator.locks) {
    // A browser can suspend a hidden tab, so the tab that was shown last takes over.
    readSharedStream(document.hidden ? "wait" : "steal");
    return;
  }
  // Locks exist only in a secure context, which an address other than loopback is not.
  const signal = resetStream();
  if (!document.hidden) {
    readStream(signal);
  }
}

export function watchChanges() {
  channel.addEventListener("message", handleChange);
  document.addEventListener("visibilitychange", updateStream);
  updateStream();
}
