//! The byte offsets that a `getelementptr` adds.

use crate::{Module, Type, Value};

impl Module {
    /// Returns each of the `indices` of a `getelementptr` of `source` with its stride in bytes. A struct field is the
    /// index 1 with the field's offset as the stride. The last item is `None` if a size is scalable.
    pub fn gep_terms(&self, source: Type, indices: &[Value]) -> impl Iterator<Item = Option<(Value, u64)>> {
        let mut outer = None::<Type>;
        indices.iter().map(move |&index| match outer {
            Some(struct_type) if struct_type.is_struct() => {
                let field = self.as_u64(self.splat_value(index)?).filter(|_| !self.is_scalable(struct_type))?;
                outer = self.element_type(struct_type, field);
                Some((self.const_int(Type::I8, 1), self.struct_layout(struct_type).offsets[field as usize]))
            }
            _ => {
                let element = outer.map_or(Some(source), |outer| self.element_type(outer, 0))?;
                let is_vector_lane = outer.is_some_and(Type::is_vector);
                outer = Some(element);
                let stride = self.fixed_alloc_size(element)?;
                (!is_vector_lane || self.size_in_bits(element) == 8 * stride).then_some((index, stride))
            }
        })
    }
}
