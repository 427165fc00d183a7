//! A tool's arguments are the command's flags, so their schema and their checks both come from the flags' grammar.

use std::any::TypeId;

use clap::{Arg, ArgAction, Command, CommandFactory, Parser};
use serde_json::{Map, Value, json};

use super::tools::Call;

pub(super) fn schema(tool: &Command) -> Map<String, Value> {
    let name = |flag: &Arg| flag.get_long().unwrap_or_default().to_owned();
    let properties = Map::from_iter(tool.get_arguments().map(|flag| (name(flag), property(flag))));
    let required = Vec::from_iter(tool.get_arguments().filter(|flag| flag.is_required_set()).map(name));
    let fields = [
        ("type", json!("object")),
        ("properties", properties.into()),
        ("required", required.into()),
        ("additionalProperties", false.into()),
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn property(flag: &Arg) -> Value {
    let words = Vec::from_iter(flag.get_possible_values().iter().map(|word| word.get_name().to_owned()));
    let one = match words.len() {
        _ if [TypeId::of::<u32>(), TypeId::of::<usize>()]
            .iter()
            .any(|&number| flag.get_value_parser().type_id() == number) =>
        {
            json!({"type": "integer", "minimum": 0})
        }
        0 => json!({"type": "string"}),
        _ => json!({"type": "string", "enum": words}),
    };
    let mut property = match flag.get_action() {
        ArgAction::Append => json!({"anyOf": [one, {"type": "array", "items": one}]}),
        _ => one,
    };
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    property["description"] = help.replace("--", "").replace("key in the explorer, otherwise ", "").into();
    property
}

pub(super) fn parse(tool: &str, arguments: Map<String, Value>) -> Result<Call, String> {
    let grammar = Call::command();
    let Some(command) = grammar.find_subcommand(tool) else {
        let tools = Vec::from_iter(grammar.get_subcommands().map(Command::get_name));
        return Err(format!("there is no tool '{tool}'; there are {}", tools.join(", ")));
    };
    let known = Vec::from_iter(command.get_arguments().filter_map(Arg::get_long));
    let mut words = vec![tool.to_owned()];
    for (name, value) in &arguments {
        if !known.contains(&name.as_str()) {
            return Err(format!("{tool} has no argument '{name}'; it has {}", known.join(", ")));
        }
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match value {
                Value::Null => {}
                Value::String(text) => words.push(format!("--{name}={text}")),
                Value::Number(number) => words.push(format!("--{name}={number}")),
                _ => return Err(format!("{name} takes a text or a number")),
            }
        }
    }
    Call::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").replace("--", "")
    })
}
