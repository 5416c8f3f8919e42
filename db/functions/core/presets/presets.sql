create or replace view kj.presets as
select verb, name, arguments from kernel.preset;

comment on view kj.presets is 'Saved arguments of verbs, by flag.';
