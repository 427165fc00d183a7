//! What an object's status says counts as much as a log line, and means the same.

use serde_json::{Value, json};

use super::*;

fn condition(world: &World, kind: &str, reason: &str, message: &str) -> Value {
    let time = world.stamp(610.0);
    json!([{"lastTransitionTime": time, "message": message, "reason": reason, "status": "False", "type": kind}])
}

#[test]
fn an_error_message_needs_no_failed_phase() {
    let (mut world, _) = working(Provider::VSphere);
    let host = world.worker('c', 600.0);
    world.machine(&host)["status"]["errorMessage"] = json!("every rack is spoken for");
    check(world.into_files(), "error create-failed ×1", "every rack is spoken for");
}

#[test]
fn a_condition_in_unknown_words_is_quoted() {
    let (mut world, _) = working(Provider::Gcp);
    let host = world.worker('c', 600.0);
    world.machine(&host)["status"]["conditions"] =
        condition(&world, "Sprocket", "SprocketError", "the sprocket slipped");
    check(world.into_files(), "error create-failed ×1", "the sprocket slipped");
}

#[test]
fn a_request_to_wait_is_no_error_in_a_condition_either() {
    let (mut world, _) = working(Provider::Aws);
    let host = world.worker('c', 1790.0);
    world.launch(&host, 1791.0);
    let mut waiting = condition(&world, "InstanceExists", "ErrorCheckingProvider", "requeue in: 20s");
    waiting[0]["lastTransitionTime"] = json!(world.stamp(1799.0));
    world.machine(&host)["status"]["conditions"] = waiting;
    check(world.into_files(), "", "");
}

#[test]
fn a_machine_set_that_is_short_is_explained_by_its_status() {
    let (mut world, host) = working(Provider::Aws);
    let set = host.set.unwrap();
    world.scale(&set, 3, true);
    let object = world.objects.values_mut().find(|object| object["metadata"]["name"] == *set).unwrap();
    object["status"]["errorMessage"] = json!("the template has no wheels");
    check(world.into_files(), "error count-mismatch ×0", "the template has no wheels");
}

#[test]
fn a_rejected_certificate_is_found_behind_a_load_balancer() {
    let (mut world, _) = working(Provider::Aws);
    let host = world.worker('c', 600.0);
    world.launch(&host, 601.0);
    for minute in 11..30 {
        let line = "http: TLS handshake error from 198.51.100.75:4000: remote error: tls: unknown certificate";
        world.info(Log::Server, f64::from(minute * 60), line);
    }
    check(world.into_files(), "error ignition-failed certificates? ×1", "rejected its certificate");
}
