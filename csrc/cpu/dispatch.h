// Compiles a loop once for each instruction set and picks one at run time, so a wheel runs
// anywhere.
#pragma once

namespace edgedrowsy::cpu {

enum class Isa { kBaseline, kAvx2, kAvx512 };  // The baseline of AArch64 includes NEON.

#if defined(__x86_64__) && defined(__GNUC__)

inline Isa best_isa() {
  static const Isa best = [] {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::kBaseline;
    const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq");
    return wide ? Isa::kAvx512 : Isa::kAvx2;
  }();
  return best;
}

template <class Work>
__attribute__((target("avx2,fma"), flatten)) void run_avx2(const Work& work) {
  work();
}

template <class Work>
__attribute__((target("avx2,fma,avx512f,avx512bw,avx512vl,avx512dq"), flatten)) void run_avx512(
    const Work& work) {
  work();
}

template <class Work>
void run(Isa isa, const Work& work) {
  if (isa == Isa::kAvx512) return run_avx512(work);
  if (isa == Isa::kAvx2) return run_avx2(work);
  work();
}

#else

inline Isa best_isa() { return Isa::kBaseline; }

template <class Work>
void run(Isa, const Work& work) {
  work();
}

#endif

}  // namespace edgedrowsy::cpu
