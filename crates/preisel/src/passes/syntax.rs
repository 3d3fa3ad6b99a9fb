//! Parses `-passes`: names between commas, nested in adaptors such as `function(...)` as for `opt`.

/// One pass of a pipeline.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PipelineEntry<'a> {
    pub name: &'a str,
    /// In a `cgscc(...)`, the index of its first entry.
    pub call_graph_group: Option<usize>,
}

/// The IR unit of an adaptor. An adaptor may contain those of its own and of later units.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Module,
    CallGraph,
    Function,
    Loop,
}

/// An adaptor whose `)` has not been parsed.
struct OpenAdaptor<'a> {
    name: &'a str,
    offset: usize,
    unit: Unit,
    call_graph_group: Option<usize>,
}

/// The passes in `text`, in order. Requests to compute or invalidate an analysis are omitted, since both are automatic.
pub(crate) fn parse_pipeline(text: &str) -> Result<Vec<PipelineEntry<'_>>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    parse_entries(text).map_err(|cause| format!("invalid pass pipeline '{text}': {cause}"))
}

fn parse_entries(text: &str) -> Result<Vec<PipelineEntry<'_>>, String> {
    let (mut entries, mut open_adaptors) = (Vec::<PipelineEntry<'_>>::new(), Vec::<OpenAdaptor<'_>>::new());
    let (mut offset, mut follows_adaptor) = (0, false);
    let delimiters = text.match_indices([',', '(', ')']).chain([(text.len(), "")]);
    for (end, delimiter) in delimiters {
        let (name, parent) = (text[offset..end].trim(), open_adaptors.last());
        let call_graph_group: Option<usize> = parent.and_then(|parent| parent.call_graph_group);
        if follows_adaptor {
            if !name.is_empty() || delimiter == "(" {
                return Err(format!("expected ',' or ')' at offset {offset}"));
            }
        } else if name.is_empty() {
            return Err(format!("expected a pass name at offset {offset}"));
        } else if delimiter == "(" {
            let unit: Unit =
                parse_adaptor(name).ok_or_else(|| format!("'{name}' at offset {offset} cannot contain passes"))?;
            // A module pass ends the current sequence, so it is valid anywhere.
            if let Some(parent) = parent.filter(|parent| unit < parent.unit && unit != Unit::Module) {
                return Err(format!("'{name}' at offset {offset} cannot be nested in '{}'", parent.name));
            }
            let call_graph_group = call_graph_group.or((unit == Unit::CallGraph).then_some(entries.len()));
            open_adaptors.push(OpenAdaptor { name, offset: end, unit, call_graph_group });
        } else if parent.is_some_and(|parent| parent.unit == Unit::Loop) && !is_loop_pass(name) {
            return Err(format!("'{name}' at offset {offset} is not a loop pass"));
        } else if !matches!(split_parameters(name), ("require" | "invalidate", Some(_))) {
            entries.push(PipelineEntry { name, call_graph_group });
        }
        (offset, follows_adaptor) = (end + 1, delimiter == ")");
        if follows_adaptor && open_adaptors.pop().is_none() {
            return Err(format!("unmatched ')' at offset {end}"));
        }
    }
    open_adaptors.last().map_or(Ok(entries), |adaptor| Err(format!("unmatched '(' at offset {}", adaptor.offset)))
}

/// Whether `opt` has `name` as a loop pass. Here it is a function pass that visits each loop.
fn is_loop_pass(name: &str) -> bool {
    matches!(name, "licm" | "indvars" | "simple-loop-unswitch") || name.starts_with("loop-")
}

/// Splits `name<parameters>`.
fn split_parameters(text: &str) -> (&str, Option<&str>) {
    let parts: Option<(&str, &str)> = text.strip_suffix('>').and_then(|text| text.split_once('<'));
    parts.map_or((text, None), |(name, parameters)| (name, Some(parameters)))
}

fn parse_adaptor(text: &str) -> Option<Unit> {
    // These parameters tune the analysis caches of `opt`.
    let is_cache_parameter = |parameter: &str| matches!(parameter, "eager-inv" | "no-rerun");
    match split_parameters(text) {
        ("module", None) => Some(Unit::Module),
        ("cgscc", None) => Some(Unit::CallGraph),
        ("devirt", Some(count)) if count.parse::<u32>().is_ok() => Some(Unit::CallGraph),
        ("function", parameters) if parameters.is_none_or(|list| list.split(';').all(is_cache_parameter)) => {
            Some(Unit::Function)
        }
        ("loop" | "loop-mssa", None) => Some(Unit::Loop),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Vec<(&str, Option<usize>)> {
        parse_pipeline(text).unwrap().into_iter().map(|entry| (entry.name, entry.call_graph_group)).collect()
    }

    #[test]
    fn nested_pipelines_are_flattened() {
        assert_eq!(parse(" "), []);
        assert_eq!(parse("loop-mssa(licm,loop-rotate)"), [("licm", None), ("loop-rotate", None)]);
        assert_eq!(parse("a, print<b>"), [("a", None), ("print<b>", None)]);
        assert_eq!(
            parse("require<libcall-lowering-info>,module(function<eager-inv>(a,invalidate<aa>) ,b)"),
            [("a", None), ("b", None)]
        );
        assert_eq!(
            parse("a,cgscc(b,devirt<4>(function(c))),cgscc(d),e"),
            [("a", None), ("b", Some(1)), ("c", Some(1)), ("d", Some(3)), ("e", None)]
        );
    }

    #[test]
    fn errors_name_the_offset() {
        for (text, expected) in [
            (",", "expected a pass name at offset 0"),
            ("a,", "expected a pass name at offset 2"),
            ("function()", "expected a pass name at offset 9"),
            ("function(a", "unmatched '(' at offset 8"),
            ("function(a))", "unmatched ')' at offset 11"),
            ("function(a)b", "expected ',' or ')' at offset 11"),
            ("function(a)(b)", "expected ',' or ')' at offset 11"),
            ("a,dce(b)", "'dce' at offset 2 cannot contain passes"),
            ("function(cgscc(a))", "'cgscc' at offset 9 cannot be nested in 'function'"),
            ("loop(dce)", "'dce' at offset 5 is not a loop pass"),
        ] {
            assert_eq!(parse_pipeline(text), Err(format!("invalid pass pipeline '{text}': {expected}")));
        }
    }
}
