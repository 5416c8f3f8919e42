create or replace function kernel.last_offered(target bigint, tool text)
returns boolean
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
begin
  return coalesce((
    select (select p.tools::jsonb from kernel.preamble p where p.id = latest.preamble_id)
      @> jsonb_build_array(jsonb_build_object('name', tool))
    from kernel.lineage(target, null, 0) line, lateral (
      select v.preamble_id from kernel.conversation v where v.context_id = line.context_id order by v.id desc limit 1
    ) latest
    order by line.context_id desc limit 1
  ), false);
end $$;

comment on function kernel.last_offered is
  'Whether a tool was in a context''s latest request or, for a fork that has made none, in that of its source.';
