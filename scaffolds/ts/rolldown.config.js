// director provides these modules at run time, so the bundler must not look for them.
export default { external: [/^director:/] };
