create or replace function kernel.content(r kernel.revision, at_version bigint default null)
returns text
language plpgsql stable
as $$
declare
  written text := coalesce((select content from kernel.body where id = r.body_id), '');
begin
  if r.status <> 'running' then
    return written;
  end if;
  return written || coalesce((
    select string_agg(d.text, '' order by d.version) from kernel.delta d
    where d.context_id = r.context_id and d.version > r.version
      and d.version <= coalesce(at_version, d.version) and d.block_id = r.block_id
  ), '');
end $$;

comment on function kernel.content is 'A revision''s text, with whatever has streamed into it up to a version.';
