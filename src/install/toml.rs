//! Adding and removing a table in a TOML file, leaving the file's comments, order and layout alone.

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::revise::Revised;

/// Sets `fields` in the table at `keys`, creating the table if it is missing.
pub fn put(text: &str, keys: &[String], fields: &Json) -> Revised {
    let mut document = parse(text)?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in keys {
        let mut fresh = Table::new();
        fresh.set_implicit(true);
        if !table.contains_key(key) {
            table.insert(key, Item::Table(fresh));
        }
        table = table_at(table, key)?;
    }
    // Keys that the user has added, such as a timeout, stay.
    let mut changed = false;
    for (key, field) in fields.as_object().into_iter().flatten() {
        if !table.get(key).is_some_and(|old| says(old, field)) {
            table.insert(key, Item::Value(value(field)));
            changed = true;
        }
    }
    Ok(changed.then(|| document.to_string()))
}

pub fn cut(text: &str, keys: &[String]) -> Revised {
    let mut document = parse(text)?;
    Ok(cut_from(document.as_table_mut(), keys)?.then(|| document.to_string()))
}

/// Removes the table at `keys`, and returns whether it was there. Parent tables need no removing:
/// `toml_edit` does not print an empty table that has no header of its own.
fn cut_from(table: &mut dyn TableLike, keys: &[String]) -> Result<bool, String> {
    match keys {
        [key] => Ok(table.remove(key).is_some()),
        [key, rest @ ..] if table.contains_key(key) => cut_from(table_at(table, key)?, rest),
        _ => Ok(false),
    }
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| error.to_string().trim_end().to_owned())
}

fn table_at<'a>(table: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    let found = table.get_mut(key).and_then(Item::as_table_like_mut);
    found.ok_or_else(|| format!("{key:?} is not a table"))
}

/// Whether `item` has the same value as `json`, however it is formatted.
fn says(item: &Item, json: &Json) -> bool {
    match json {
        Json::Object(fields) => item.as_table_like().is_some_and(|table| {
            let has =
                |(key, field): (&String, _)| table.get(key).is_some_and(|old| says(old, field));
            table.len() == fields.len() && fields.iter().all(has)
        }),
        Json::Array(items) => item.as_array().is_some_and(|list| {
            let same = |(old, new): (&Value, _)| says(&Item::Value(old.clone()), new);
            list.len() == items.len() && list.iter().zip(items).all(same)
        }),
        Json::String(text) => item.as_str() == Some(text),
        Json::Bool(flag) => item.as_bool() == Some(*flag),
        _ => json.as_f64() == item.as_float().or(item.as_integer().map(|whole| whole as f64)),
    }
}

fn value(json: &Json) -> Value {
    match json {
        Json::Object(fields) => fields.iter().map(|(key, field)| (key, value(field))).collect(),
        Json::Array(items) => items.iter().map(value).collect(),
        Json::String(text) => text.into(),
        Json::Bool(flag) => (*flag).into(),
        _ => json.as_i64().map_or_else(|| json.as_f64().expect("no null").into(), Value::from),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn keys() -> Vec<String> {
        vec!["servers".into(), "taskpost".into()]
    }

    #[test]
    fn a_table_comes_and_goes_among_the_users_own() {
        let fields = json!({"args": ["mcp"], "command": "/bin/taskpost", "env": {"A": 1}});
        let theirs = "# mine\nmodel = 'x'\n\n[servers.other] # keep\nport = 1\n";
        let text = put(theirs, &keys(), &fields).unwrap().unwrap();
        let ours = "args = [\"mcp\"]\ncommand = \"/bin/taskpost\"\nenv = { A = 1 }\n";
        assert_eq!(text, format!("{theirs}\n[servers.taskpost]\n{ours}"));
        assert_eq!(put(&(text.replace('"', "'") + "timeout = 5\n"), &keys(), &fields), Ok(None));
        assert_eq!(cut(&text, &keys()).unwrap().unwrap(), theirs);
    }

    #[test]
    fn an_inline_parent_takes_it_too() {
        let text = put("servers = { other = 1 }\n", &keys(), &json!({"a": true})).unwrap().unwrap();
        assert_eq!(parse(&text).unwrap()["servers"]["taskpost"]["a"].as_bool(), Some(true));
        assert_eq!(
            put("servers = 1", &keys(), &json!({})).unwrap_err(),
            "\"servers\" is not a table"
        );
    }
}
