//! The pods that a drain's errors name.

use std::collections::BTreeSet;

use crate::rules::Phrase;

/// As `namespace/name`, or by name alone where no message gives the namespace.
pub(super) fn pods_named_in(messages: impl Iterator<Item = String>) -> Vec<String> {
    let mut pods = BTreeSet::new();
    for message in messages {
        let message = message.replace('\\', "");
        pods.extend(in_kubectl_style(&message));
        pods.extend(in_lists(&message));
    }
    let has_namespace_elsewhere =
        |name: &String| pods.iter().any(|pod| pod.split_once('/').is_some_and(|(_, own)| own == name));
    pods.iter().filter(|pod| !has_namespace_elsewhere(pod)).cloned().collect()
}

/// `pods/"db-0" -n "shop"`.
fn in_kubectl_style(message: &str) -> Vec<String> {
    fn quoted(text: &str) -> Option<(&str, &str)> {
        text.strip_prefix('"')?.split_once('"')
    }
    let mut pods = Vec::new();
    for word in Phrase::BeforePodName.words() {
        for (name, rest) in message.split(word).skip(1).filter_map(quoted) {
            let namespace = Phrase::BeforePodNamespace.words().find_map(|word| quoted(rest.strip_prefix(word)?));
            pods.push(namespace.map_or(name.to_owned(), |(namespace, _)| format!("{namespace}/{name}")));
        }
    }
    pods
}

/// `* Pods shop/db-0, shop/db-1: why`.
fn in_lists(message: &str) -> Vec<String> {
    let mut pods = Vec::new();
    for word in Phrase::BeforePodList.words() {
        for rest in message.split(word).skip(1) {
            let list = rest.split([':', '"', '\n']).next().unwrap_or(rest);
            pods.extend(list.split(", ").filter(|pod| pod.contains('/') && !pod.contains(' ')).map(str::to_owned));
        }
    }
    pods
}

#[cfg(test)]
mod tests {
    use super::pods_named_in;

    #[test]
    fn each_pod_is_named_once_in_any_style() {
        let messages = [
            r#"error when evicting pods/"db-0" -n "shop": timeout, error when waiting for pod \"db-0\" terminating"#,
            "Drain not completed yet:\n* Pods web/a, web/b, ... (2 more): cannot evict\n* Pod web/c: lingers",
        ];
        assert_eq!(pods_named_in(messages.map(String::from).into_iter()), ["shop/db-0", "web/a", "web/b", "web/c"]);
    }
}
