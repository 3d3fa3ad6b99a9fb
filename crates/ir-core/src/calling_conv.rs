//! Calling conventions.

use crate::KeywordTable;

/// A calling convention, identified by LLVM's number. One without a keyword is printed as `ccN`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConv(pub u16);

macro_rules! conventions {
    ($($name:ident $number:literal $keyword:literal)*) => {
        impl CallingConv {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: CallingConv = CallingConv($number);)*

            /// Returns the keyword in the text format, if there is one.
            pub fn keyword(self) -> Option<&'static str> {
                match self.0 { $($number => Some($keyword),)* _ => None }
            }

            /// Returns the calling convention whose keyword is `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<CallingConv> {
                static TABLE: KeywordTable<CallingConv, 256> = KeywordTable::new(&[$(($keyword, CallingConv($number))),*]);
                TABLE.get(word)
            }
        }
    };
}

impl CallingConv {
    /// The maximum calling convention number.
    pub const MAX: CallingConv = CallingConv(1023);
}

conventions! {
    C 0 "ccc"
    FAST 8 "fastcc"
    COLD 9 "coldcc"
    GHC 10 "ghccc"
    ANYREG 13 "anyregcc"
    PRESERVE_MOST 14 "preserve_mostcc"
    PRESERVE_ALL 15 "preserve_allcc"
    SWIFT 16 "swiftcc"
    CXX_FAST_TLS 17 "cxx_fast_tlscc"
    TAIL 18 "tailcc"
    CFGUARD_CHECK 19 "cfguard_checkcc"
    SWIFTTAIL 20 "swifttailcc"
    PRESERVE_NONE 21 "preserve_nonecc"
    X86_STDCALL 64 "x86_stdcallcc"
    X86_FASTCALL 65 "x86_fastcallcc"
    ARM_APCS 66 "arm_apcscc"
    ARM_AAPCS 67 "arm_aapcscc"
    ARM_AAPCS_VFP 68 "arm_aapcs_vfpcc"
    MSP430_INTR 69 "msp430_intrcc"
    X86_THISCALL 70 "x86_thiscallcc"
    PTX_KERNEL 71 "ptx_kernel"
    PTX_DEVICE 72 "ptx_device"
    SPIR_FUNC 75 "spir_func"
    SPIR_KERNEL 76 "spir_kernel"
    INTEL_OCL_BI 77 "intel_ocl_bicc"
    X86_64_SYSV 78 "x86_64_sysvcc"
    WIN64 79 "win64cc"
    X86_VECTORCALL 80 "x86_vectorcallcc"
    HHVM 81 "hhvmcc"
    HHVM_C 82 "hhvm_ccc"
    X86_INTR 83 "x86_intrcc"
    AVR_INTR 84 "avr_intrcc"
    AVR_SIGNAL 85 "avr_signalcc"
    AMDGPU_VS 87 "amdgpu_vs"
    AMDGPU_GS 88 "amdgpu_gs"
    AMDGPU_PS 89 "amdgpu_ps"
    AMDGPU_CS 90 "amdgpu_cs"
    AMDGPU_KERNEL 91 "amdgpu_kernel"
    X86_REGCALL 92 "x86_regcallcc"
    AMDGPU_HS 93 "amdgpu_hs"
    AMDGPU_LS 95 "amdgpu_ls"
    AMDGPU_ES 96 "amdgpu_es"
    AARCH64_VECTOR_PCS 97 "aarch64_vector_pcs"
    AARCH64_SVE_VECTOR_PCS 98 "aarch64_sve_vector_pcs"
    AMDGPU_GFX 100 "amdgpu_gfx"
    AARCH64_SME_PRESERVEMOST_FROM_X0 102 "aarch64_sme_preservemost_from_x0"
    AARCH64_SME_PRESERVEMOST_FROM_X2 103 "aarch64_sme_preservemost_from_x2"
    AMDGPU_CS_CHAIN 104 "amdgpu_cs_chain"
    AMDGPU_CS_CHAIN_PRESERVE 105 "amdgpu_cs_chain_preserve"
    M68K_RTD 106 "m68k_rtdcc"
    GRAAL 107 "graalcc"
    RISCV_VECTOR 110 "riscv_vector_cc"
    AARCH64_SME_PRESERVEMOST_FROM_X1 111 "aarch64_sme_preservemost_from_x1"
    RISCV_VLS_32 112 "riscv_vls_cc(32)"
    RISCV_VLS_64 113 "riscv_vls_cc(64)"
    RISCV_VLS_128 114 "riscv_vls_cc(128)"
    RISCV_VLS_256 115 "riscv_vls_cc(256)"
    RISCV_VLS_512 116 "riscv_vls_cc(512)"
    RISCV_VLS_1024 117 "riscv_vls_cc(1024)"
    RISCV_VLS_2048 118 "riscv_vls_cc(2048)"
    RISCV_VLS_4096 119 "riscv_vls_cc(4096)"
    RISCV_VLS_8192 120 "riscv_vls_cc(8192)"
    RISCV_VLS_16384 121 "riscv_vls_cc(16384)"
    RISCV_VLS_32768 122 "riscv_vls_cc(32768)"
    RISCV_VLS_65536 123 "riscv_vls_cc(65536)"
    AMDGPU_GFX_WHOLE_WAVE 124 "amdgpu_gfx_whole_wave"
    CHERIOT_COMPARTMENTCALL 125 "cheriot_compartmentcallcc"
    CHERIOT_COMPARTMENTCALLEE 126 "cheriot_compartmentcalleecc"
    CHERIOT_LIBRARYCALL 127 "cheriot_librarycallcc"
}
