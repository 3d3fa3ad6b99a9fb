//! Alias analysis by `!tbaa`, `!alias.scope` and `!noalias`.

use ir_core::{Function, Inst, Md, MdKind, Module};
use smallvec::SmallVec;

/// The maximum depth of a type under its root, or of a member in its containing type. Beyond it, accesses may alias.
const MAX_TYPE_DEPTH: usize = 64;

/// The maximum number of scope pairs that one query compares. Beyond it, accesses may alias.
const MAX_SCOPE_PAIRS: usize = 1 << 14;

/// The alias metadata of an access. Each is null if absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AaMetadata {
    /// `!tbaa`
    pub tbaa: Md,
    /// `!alias.scope`
    pub scopes: Md,
    /// `!noalias`
    pub noalias: Md,
}

impl AaMetadata {
    /// Returns the tags of `inst`.
    #[inline]
    pub fn of(function: &Function, inst: Inst) -> AaMetadata {
        let mut tags = AaMetadata::default();
        for attachment in function.attachments(inst) {
            match attachment.kind {
                MdKind::TBAA => tags.tbaa = attachment.node,
                MdKind::ALIAS_SCOPE => tags.scopes = attachment.node,
                MdKind::NOALIAS => tags.noalias = attachment.node,
                _ => {}
            }
        }
        tags
    }

    /// Returns the tags that remain valid across a new declaration of their scopes.
    pub fn without_scopes(self) -> AaMetadata {
        AaMetadata { tbaa: self.tbaa, ..AaMetadata::default() }
    }

    /// Returns whether these tags may refer to a scope in `list`.
    pub(super) fn may_use_any_scope(self, module: &Module, list: Md) -> bool {
        let declared = module.md_operands(list);
        [self.scopes, self.noalias].map(|listed_scopes| module.md_operands(listed_scopes)).iter().any(|listed_scopes| {
            declared.len() * listed_scopes.len() > MAX_SCOPE_PAIRS
                || declared.iter().any(|scope| listed_scopes.contains(scope))
        })
    }

    pub(super) fn scopes_exclude(self, module: &Module, other: AaMetadata) -> bool {
        excludes(module, self.noalias, other.scopes) || excludes(module, other.noalias, self.scopes)
    }

    /// Returns whether the `!tbaa` tag marks the memory as constant.
    pub(super) fn is_immutable(self, module: &Module) -> bool {
        let flag = module.md_operands(self.tbaa).get(3).and_then(|&flag| module.md_as_u64(flag));
        flag == Some(1) && Tag::new(module, self.tbaa).is_some()
    }
}

/// Returns whether, in some domain, `scopes` is a non-empty subset of `noalias`.
fn excludes(module: &Module, noalias: Md, scopes: Md) -> bool {
    if noalias.is_null() || scopes.is_null() {
        return false;
    }
    let (excluded, scopes) = (module.md_operands(noalias), module.md_operands(scopes));
    if scopes.len() * (scopes.len() + excluded.len()) > MAX_SCOPE_PAIRS {
        return false;
    }
    let domain = |scope: &Md| module.md_operands(*scope).get(1).copied();
    let incomplete: SmallVec<Md, 8> =
        scopes.iter().filter(|scope| !excluded.contains(scope)).filter_map(domain).collect();
    scopes.iter().filter_map(domain).any(|domain| !incomplete.contains(&domain))
}

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    access: Md,
    offset: u64,
}

impl Tag {
    /// Parses `tag`. Returns `None` for the format with type sizes, which is not interpreted.
    fn new(module: &Module, tag: Md) -> Option<Tag> {
        let &[base, access, offset, ..] = module.md_operands(tag) else { return None };
        let is_named = |ty| module.md_operands(ty).first().is_some_and(|name| name.as_string().is_some());
        (is_named(base) && is_named(access)).then_some(Tag { base, access, offset: module.md_as_u64(offset)? })
    }

    /// Returns whether this tag and `inner` overlap, if `inner` may access a subobject of what this tag accesses.
    fn overlaps_part(self, module: &Module, inner: Tag, common: Md) -> Option<bool> {
        if self.base == self.access && self.access == common {
            return Some(true);
        }
        let (mut ty, mut offset) = (self.base, self.offset);
        for _ in 0..MAX_TYPE_DEPTH {
            if ty == inner.base {
                return Some(offset == inner.offset || ty == self.access || inner.base == inner.access);
            }
            let start_of = |member: &[Md]| member.get(1).map_or(Some(0), |&start| module.md_as_u64(start));
            let members = module.md_operands(ty).get(1..)?.chunks(2);
            let member = members.take_while(|member| start_of(member).is_some_and(|start| start <= offset)).last()?;
            (ty, offset) = (member[0], offset - start_of(member)?);
        }
        Some(true)
    }
}

/// Returns whether accesses with the `!tbaa` tags `a` and `b` cannot overlap.
pub(super) fn types_exclude(module: &Module, a: Md, b: Md) -> bool {
    let (Some(a), Some(b)) = (Tag::new(module, a), Tag::new(module, b)) else { return false };
    let ancestors = |ty| {
        std::iter::successors(Some(ty), |&ty| module.md_operands(ty).get(1).copied().filter(|parent| parent.is_node()))
            .take(MAX_TYPE_DEPTH)
    };
    let ancestors_of_a: SmallVec<Md, 8> = ancestors(a.access).collect();
    let Some(common) = ancestors(b.access).find(|ty| ancestors_of_a.contains(ty)) else { return false };
    !a.overlaps_part(module, b, common).or_else(|| b.overlaps_part(module, a, common)).unwrap_or(false)
}
