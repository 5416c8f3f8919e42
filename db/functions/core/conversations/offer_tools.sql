create or replace function kj_worker.offer_tools(names text[], definitions text[], tagged text[] default '{}')
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  delete from kernel.tool where name <> all (names);
  insert into kernel.tool as t select * from unnest(names, definitions, tagged) order by 1
  on conflict (name) do update set definition = excluded.definition, tagged_definition = excluded.tagged_definition
  where t is distinct from excluded;
end $$;

comment on function kj_worker.offer_tools is
  'Record the tools of this release, so that any client can show the next request.';
