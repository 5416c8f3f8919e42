create or replace function kj_worker.offer_tools(names text[], definitions text[])
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  delete from kernel.tool where name <> all (names);
  insert into kernel.tool as t select * from unnest(names, definitions) order by 1
  on conflict (name) do update set definition = excluded.definition where t.definition <> excluded.definition;
end $$;

comment on function kj_worker.offer_tools is
  'Record the tools of this release, so that any client can show the next request.';
