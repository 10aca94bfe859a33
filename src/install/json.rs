//! Edits to a JSON file that leave its comments, order and layout alone.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::locations::{HOOK_PROGRAM, PROGRAM};
use super::revise::Revised;

/// Accepts comments and trailing commas, which is the most that any agent accepts. Anything looser
/// is a mistake in the file, and is reported to the user.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Adds `item` to the list at `keys`. If the list has earlier versions of the item, the first is
/// updated in place and the others are removed.
pub fn put_item(text: &str, keys: &[String], item: &Value) -> Revised {
    revise(text, |root| {
        let list = list_in(&make(root, keys, CstInputValue::Array(Vec::new()))?)?;
        let mut ours = find_ours(&list, item).into_iter();
        match ours.next() {
            None => drop(list.append(input(item))),
            Some(Ours::Item(old)) => replace(old, item),
            Some(Ours::Handler(old)) => replace(old, handler_in(item).unwrap_or(item)),
        }
        ours.for_each(Ours::remove);
        Ok(())
    })
}

/// Removes every version of `item` from the list at `keys`, and any containers that this empties.
pub fn cut_item(text: &str, keys: &[String], item: &Value) -> Revised {
    revise(text, |root| {
        let Some(property) = find(root, keys)? else { return Ok(()) };
        let list = list_in(&property)?;
        let ours = find_ours(&list, item);
        let found = !ours.is_empty();
        ours.into_iter().for_each(Ours::remove);
        if found && is_empty_container(&list.to_string()) {
            prune(property);
        }
        Ok(())
    })
}

/// Whether two list items are versions of the same entry: they are equal, or both run taskpost's
/// hook for the same agent.
pub fn stands_for(item: &Value, other: &Value) -> bool {
    let agent = |item| handler_in(item).and_then(hooked_agent);
    item == other || agent(item).is_some() && agent(item) == agent(other)
}

fn revise(text: &str, edit: impl FnOnce(&CstRootNode) -> Result<(), String>) -> Revised {
    let root = CstRootNode::parse(text, &JSONC).map_err(|error| error.to_string())?;
    edit(&root)?;
    Ok(Some(root.to_string()).filter(|revised| revised != text))
}

fn find(root: &CstRootNode, keys: &[String]) -> Result<Option<CstObjectProp>, String> {
    let Some(top) = root.value() else { return Ok(None) };
    let top = top.as_object().ok_or("it is not a JSON object")?;
    let mut property = None;
    for key in keys {
        let object = property.as_ref().map_or(Ok(top.clone()), object_in)?;
        property = only(&object, key)?;
        if property.is_none() {
            break;
        }
    }
    Ok(property)
}

/// Finds the property at `keys`, or adds it with the value `fresh`.
fn make(
    root: &CstRootNode,
    keys: &[String],
    fresh: CstInputValue,
) -> Result<CstObjectProp, String> {
    let (key, above) = keys.split_last().expect("a plan names at least one key");
    let object = match above {
        [] => root.object_value_or_create().ok_or("it is not a JSON object")?,
        _ => object_in(&make(root, above, CstInputValue::Object(Vec::new()))?)?,
    };
    Ok(only(&object, key)?.unwrap_or_else(|| object.append(key, fresh)))
}

/// The property named `key`. A repeated key is an error, because JSON parsers disagree on which of
/// the two counts.
fn only(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, String> {
    let mut named = object.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    if named.len() > 1 {
        return Err(format!("it has the key {key:?} more than once"));
    }
    Ok(named.pop())
}

fn object_in(property: &CstObjectProp) -> Result<CstObject, String> {
    property.object_value().ok_or_else(|| is_not("an object", property))
}

fn list_in(property: &CstObjectProp) -> Result<CstArray, String> {
    property.array_value().ok_or_else(|| is_not("a list", property))
}

fn is_not(kind: &str, property: &CstObjectProp) -> String {
    format!("{:?} is not {kind}", property.decoded_name().unwrap_or_default())
}

/// Removes a property, and then each enclosing object that is left empty. An object that still
/// contains a comment is kept.
fn prune(property: CstObjectProp) {
    let object = property.parent();
    property.remove();
    let empty = object.filter(|object| is_empty_container(&object.to_string()));
    if let Some(above) = empty.and_then(|object| object.parent()?.as_object_prop()) {
        prune(above);
    }
}

fn is_empty_container(container: &str) -> bool {
    container.chars().all(|c| c.is_whitespace() || "[]{}".contains(c))
}

/// An entry of taskpost's that was found in a list.
enum Ours {
    Item(CstNode),
    /// taskpost's handler, inside a `hooks` group to which the user has added other handlers.
    Handler(CstNode),
}

impl Ours {
    fn remove(self) {
        let (Self::Item(node) | Self::Handler(node)) = self;
        node.remove();
    }
}

fn find_ours(list: &CstArray, item: &Value) -> Vec<Ours> {
    let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|old| stands_for(item, &old));
    let mut ours = Vec::new();
    for element in list.elements() {
        let group = element.as_object().and_then(|object| object.array_value("hooks"));
        let handlers = group.map(|group| group.elements()).unwrap_or_default();
        if !handlers.iter().all(is_ours) {
            ours.extend(handlers.into_iter().filter(is_ours).map(Ours::Handler));
        } else if is_ours(&element) {
            ours.push(Ours::Item(element));
        }
    }
    ours
}

/// The handler that runs taskpost's hook: either the item itself or a member of its `hooks` group.
fn handler_in(item: &Value) -> Option<&Value> {
    let group = item["hooks"].as_array().into_iter().flatten();
    [item].into_iter().chain(group).find(|handler| hooked_agent(handler).is_some())
}

/// The AGENT of a handler that runs `taskpost-hook AGENT` or `taskpost hook AGENT`.
fn hooked_agent(handler: &Value) -> Option<String> {
    let command = handler["command"].as_str()?;
    let words = match handler["args"].as_array() {
        Some(args) => {
            let args = args.iter().filter_map(Value::as_str);
            [command].into_iter().chain(args).map(String::from).collect()
        }
        None => shlex::split(command)?,
    };
    let (program, args) = words.split_first()?;
    match (Path::new(program).file_name()?.to_str()?, args) {
        (HOOK_PROGRAM, [agent, ..]) => Some(agent.clone()),
        (PROGRAM, [hook, agent, ..]) if hook == "hook" => Some(agent.clone()),
        _ => None,
    }
}

/// Replaces an object with `value`. An object that already equals `value` is left alone, so that
/// its layout and comments are kept.
fn replace(node: CstNode, value: &Value) {
    if let Some(object) = node.as_object()
        && object.to_serde_value().as_ref() != Some(value)
    {
        object.replace_with(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn keys() -> Vec<String> {
        vec!["hooks".into(), "Stop".into()]
    }

    fn handler(command: &str) -> Value {
        json!({"command": command})
    }

    fn settings(groups: &[&[&str]]) -> Value {
        let group = |commands: &&[&str]| json!({"hooks": Value::from_iter(commands.iter().map(|c| handler(c)))});
        json!({"hooks": {"Stop": Value::from_iter(groups.iter().map(group))}})
    }

    fn parsed(revised: Revised) -> Value {
        revised.unwrap().unwrap().parse().unwrap()
    }

    const OURS: &str = "/new/taskpost-hook codex";

    fn item() -> Value {
        json!({"hooks": [handler(OURS)]})
    }

    #[test]
    fn a_moved_hook_is_updated_in_its_place_and_copies_go() {
        let old =
            settings(&[&["'/o ld/taskpost-hook' codex || true"], &["x"], &["taskpost hook codex"]]);
        let new = parsed(put_item(&old.to_string(), &keys(), &item()));
        assert_eq!(new, settings(&[&[OURS], &["x"]]));
    }

    #[test]
    fn the_users_own_uses_of_taskpost_are_not_ours() {
        let theirs =
            ["taskpost send 1 codex", "taskpost-hook generic end", "log taskpost-hook codex"];
        let text = settings(&[&theirs[..1], &theirs[1..2], &theirs[2..], &[]]).to_string();
        assert_eq!(cut_item(&text, &keys(), &item()), Ok(None));
    }

    #[test]
    fn a_handler_that_the_user_put_in_our_group_stays() {
        let text = settings(&[&["/old/taskpost-hook codex", "x"]]).to_string();
        assert_eq!(parsed(put_item(&text, &keys(), &item())), settings(&[&[OURS, "x"]]));
        assert_eq!(parsed(cut_item(&text, &keys(), &item())), settings(&[&["x"]]));
    }

    #[test]
    fn containers_go_with_their_last_entry_unless_they_contain_a_comment() {
        let text = settings(&[&[OURS]]).to_string();
        assert_eq!(parsed(cut_item(&text, &keys(), &item())), json!({}));
        let commented = text.replacen(":{", ":{\n// why\n\n", 1);
        assert!(cut_item(&commented, &keys(), &item()).unwrap().unwrap().contains("// why"));
    }

    #[test]
    fn a_plain_item_is_known_by_its_value() {
        let (keys, item) = (["allow".to_owned()], json!("mcp__taskpost"));
        let text = put_item(r#"{"allow": ["Bash"]}"#, &keys, &item).unwrap().unwrap();
        assert_eq!(text, r#"{"allow": ["Bash", "mcp__taskpost"]}"#);
        assert_eq!(put_item(&text, &keys, &item), Ok(None));
        assert_eq!(cut_item(&text, &keys, &item).unwrap().unwrap(), r#"{"allow": ["Bash"]}"#);
    }

    #[test]
    fn a_shape_that_cannot_take_our_entry_is_named() {
        let problem = |text| put_item(text, &keys(), &item()).unwrap_err();
        assert_eq!(problem("[]"), "it is not a JSON object");
        assert_eq!(problem(r#"{"hooks": null}"#), r#""hooks" is not an object"#);
        assert_eq!(problem(r#"{"hooks": {"Stop": {}}}"#), r#""Stop" is not a list"#);
        assert_eq!(
            problem(r#"{"hooks": {}, "hooks": {}}"#),
            r#"it has the key "hooks" more than once"#
        );
    }
}
