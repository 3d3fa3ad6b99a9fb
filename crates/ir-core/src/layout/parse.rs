//! The parser of data layout strings.

use std::str::FromStr;

use super::{Alignments, DataLayout, PointerSpec};
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS};
use crate::{Align, LlvmVersion};

type ParseResult<T> = Result<T, String>;

impl FromStr for DataLayout {
    type Err = String;

    fn from_str(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        let mut non_integral = Vec::new();
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout
                .parse_specification(part, &mut non_integral)
                .map_err(|cause| format!("invalid data layout at '{part}': {cause}"))?;
        }
        for table in [&mut layout.ints, &mut layout.floats, &mut layout.vectors] {
            // The last specification of a width overrides the earlier ones.
            table.reverse();
            table.sort_by_key(|entry| entry.0);
            table.dedup_by_key(|entry| entry.0);
        }
        for space in non_integral {
            let spec = layout.get_pointer_spec(space).clone();
            let name = if spec.space == space { spec.name.clone() } else { String::new() };
            layout.set_pointer(PointerSpec { space, name, non_integral: true, ..spec });
        }
        Ok(layout)
    }
}

impl DataLayout {
    fn parse_specification(&mut self, part: &str, non_integral: &mut Vec<u32>) -> ParseResult<()> {
        if let Some(spaces) = part.strip_prefix("ni:") {
            for space in spaces.split(':') {
                non_integral
                    .push(Some(parse_address_space(space)?).filter(|&space| space != 0).ok_or(ZERO_IS_INTEGRAL)?);
            }
            return Ok(());
        }
        let (letter, rest) = part.split_at_checked(1).ok_or("expected a specification that starts with a letter")?;
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("m", ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) | ("s", _) => {}
            ("v", ["e"]) => (self.has_element_aligned_vectors, self.first_version) = (true, LlvmVersion::V23),
            ("S", [bits]) => self.stack_align = Some(parse_alignment(bits)?),
            ("P", [space]) => self.program_space = parse_address_space(space)?,
            ("G", [space]) => self.globals_space = parse_address_space(space)?,
            ("A", [space]) => self.alloca_space = parse_address_space(space)?,
            ("F", [spec]) if spec.starts_with(['i', 'n']) => {
                parse_alignment(&spec[1..])?;
            }
            ("n", widths) => {
                self.native_ints.extend(widths.iter().map(|bits| parse_width(bits)).collect::<ParseResult<Vec<_>>>()?)
            }
            ("a", ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                self.aggregate = parse_alignments(if *abi == "0" { "8" } else { abi }, preferred.first())?;
            }
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (bits, align) = (parse_width(bits)?, parse_alignments(abi, preferred.first())?);
                let table = match letter {
                    "i" if bits == 8 && align.abi != Align::ONE => {
                        return Err(format!("expected an ABI alignment of 8 bits for i8, found {abi}"));
                    }
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.push((bits, align));
            }
            ("p", [head, bits, abi, optional @ ..]) if optional.len() <= 2 => {
                let (space, name, non_integral) = self.parse_pointer_head(head)?;
                let (bits, align) = (parse_width(bits)?, parse_alignments(abi, optional.first())?);
                let index_bits = optional.get(1).map_or(Ok(bits), |bits| parse_width(bits))?;
                if index_bits > bits {
                    return Err(format!("index width {index_bits} exceeds the pointer width {bits}"));
                } else if bits > MAX_INT_BITS {
                    return Err(format!("pointer width {bits} exceeds the maximum integer width {MAX_INT_BITS}"));
                }
                self.set_pointer(PointerSpec { space, name, bits, index_bits, align, non_integral });
            }
            _ => return Err("unknown or malformed specification".to_owned()),
        }
        Ok(())
    }

    /// Parses `head`: the flags, address space and name between `p` and the first colon.
    fn parse_pointer_head(&mut self, head: &str) -> ParseResult<(u32, String, bool)> {
        let after_flags = head.trim_start_matches(['u', 'e', 'z', 'o']);
        let flags = &head[..head.len() - after_flags.len()];
        let non_integral = flags.contains(['u', 'e']);
        if flags.contains('z') && flags.contains('o') {
            return Err("the pointer flags 'z' and 'o' exclude each other".to_owned());
        } else if flags.contains(['z', 'o']) {
            self.first_version = LlvmVersion::V23;
            self.has_nonzero_null |= flags.contains('o');
        }
        let (number, name) = match after_flags.split_once('(') {
            Some((number, rest)) => {
                let name = rest.strip_suffix(')').filter(|name| !name.is_empty());
                (number, name.ok_or_else(|| format!("expected an address space name in parentheses, found '({rest}'"))?)
            }
            None => (after_flags, ""),
        };
        let space = if number.is_empty() { 0 } else { parse_address_space(number)? };
        if matches!(name, "A" | "G" | "P") || self.address_space_named(name.as_bytes()).is_some_and(|s| s != space) {
            return Err(format!("address space name '{name}' is reserved or already in use"));
        }
        if space == 0 && non_integral {
            Err(ZERO_IS_INTEGRAL.to_owned())
        } else {
            Ok((space, name.to_owned(), non_integral))
        }
    }

    fn set_pointer(&mut self, new: PointerSpec) {
        let (space, name) = (new.space, new.name.clone());
        let replaced = match space {
            0 => Some(std::mem::replace(&mut self.default_pointer, new)),
            _ => self.other_pointers.insert(space, new),
        };
        if let Some(replaced) = replaced {
            self.spaces_by_name.remove(replaced.name.as_bytes());
        }
        if !name.is_empty() {
            self.spaces_by_name.insert(name.into_bytes(), space);
        }
    }
}

const ZERO_IS_INTEGRAL: &str = "address space 0 must be integral";

fn parse_number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn parse_address_space(text: &str) -> ParseResult<u32> {
    parse_number(text)
        .filter(|&space| space <= MAX_ADDRESS_SPACE)
        .ok_or_else(|| format!("expected an address space from 0 to {MAX_ADDRESS_SPACE}, found '{text}'"))
}

fn parse_width(text: &str) -> ParseResult<u32> {
    const MAX_WIDTH: u32 = (1 << 24) - 1;
    parse_number(text)
        .filter(|bits| (1..=MAX_WIDTH).contains(bits))
        .ok_or_else(|| format!("expected a width from 1 to {MAX_WIDTH} bits, found '{text}'"))
}

fn parse_alignment(text: &str) -> ParseResult<Align> {
    let bits = parse_number(text).filter(|bits| bits % 8 == 0 && *bits < 1 << 16);
    bits.and_then(|bits| Align::new((bits / 8).into()))
        .ok_or_else(|| format!("expected a power-of-two alignment from 8 to 32768 bits, found '{text}'"))
}

fn parse_alignments(abi: &str, preferred: Option<&&str>) -> ParseResult<Alignments> {
    let abi = parse_alignment(abi)?;
    let preferred = preferred.map_or(Ok(abi), |text| parse_alignment(text))?;
    if preferred < abi {
        Err(format!("preferred alignment {} is less than the ABI alignment {}", 8 * preferred.bytes(), 8 * abi.bytes()))
    } else {
        Ok(Alignments { abi, preferred })
    }
}
