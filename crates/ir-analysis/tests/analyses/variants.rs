//! Expands the templates in `rules/`. Each is a valid module in which `«valid ¦ invalid ¦ invalid»` lists alternatives.

/// Returns the valid module of `template`, and each invalid alternative with the module that contains only that one.
pub fn variants(template: &str) -> (String, Vec<(&str, String)>) {
    fn trim_padding(alternative: &str) -> &str {
        let alternative = alternative.strip_prefix(' ').unwrap_or(alternative);
        alternative.strip_suffix(' ').unwrap_or(alternative)
    }
    let split_alternatives = |(index, segment): (usize, _)| match index % 2 {
        0 => vec![segment],
        _ => str::split(segment, '¦').map(trim_padding).collect(),
    };
    let segments: Vec<Vec<&str>> = template.split(['«', '»']).enumerate().map(split_alternatives).collect();
    let valid: Vec<&str> = segments.iter().map(|alternatives| alternatives[0]).collect();
    let substitute = |index: usize, text| [&valid[..index], &[text], &valid[index + 1..]].concat().concat();
    let invalid = segments.iter().enumerate().flat_map(|(index, all)| all[1..].iter().map(move |&text| (index, text)));
    (valid.concat(), invalid.map(|(index, text)| (text, substitute(index, text))).collect())
}
