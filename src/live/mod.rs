//! Recording a running cluster, in the layout of a must-gather.
//!
//! Invariants: `api` makes every request, and makes only GETs. Of the core group only Nodes, Events, Namespaces and
//! Pods are asked for. The async runtime does not leave this module.

mod api;
mod kinds;
mod logs;
mod redact;
mod session;
mod watcher;

use std::path::Path;
use std::sync::{Arc, mpsc};

use api::Api;
pub(crate) use session::Until;
use session::{FirstPass, Session};

use crate::follow::Recording;

/// Returns once what the cluster holds now has been recorded. The error is a sentence for the user.
pub(crate) fn record(
    kubeconfig: Option<&Path>,
    context: Option<&str>,
    recording: &Arc<Recording>,
    until: Until,
) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| it.to_string())?;
    let (session, resources) = runtime.block_on(async {
        let api = Api::connect(kubeconfig, context).await?;
        let server_time = api.ping().await.map_err(|error| api.explain(&error))?;
        let session = Session::begin(api, Arc::clone(recording), until, server_time);
        let resources = kinds::discover(&session).await.map_err(|error| session.api.explain(&error))?;
        Ok::<_, String>((session, resources))
    })?;

    let (first_pass, all_done) = mpsc::channel();
    let first_pass = FirstPass::new(first_pass);
    for resource in resources {
        runtime.spawn(watcher::run(Arc::clone(&session), resource, first_pass.clone()));
    }
    drop(first_pass);
    let notes = Arc::clone(&session);
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let worker = std::thread::spawn(move || match until {
        Until::Exit => runtime.block_on(session.keep_in_touch()),
        Until::Listed => drop(runtime.block_on(stopped)),
    });
    // Nothing is sent: this returns when the last task has dropped its sender.
    let _ = all_done.recv();
    drop(stop);
    if until == Until::Listed {
        let _ = worker.join();
    }
    if !["namespaces", "cluster-scoped-resources"].iter().any(|folder| recording.folder().join(folder).exists())
        && let Some(reason) = notes.why_missing("nodes")
    {
        return Err(format!("nothing could be read; the role in docs/role.yaml gives what is needed: {reason}"));
    }
    recording.stamp().map_err(|error| format!("cannot write to {}: {error}", recording.folder().display()))?;
    recording.feed().stopped.clone().map_or(Ok(()), |(_, reason)| Err(reason))
}
