create or replace function kernel.describe_entries(entries kernel.entry[])
returns json
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return (
    select coalesce(json_agg(json_build_object(
      'block', b.id, 'role', b.role, 'kind', b.kind, 'status', r.status,
      'content', case
        when e.kept_bytes is null then whole.content
        -- A call's input has to stay a JSON object.
        when b.kind = 'tool_call'
          then json_build_object('shortened', kernel.shorten(whole.content, e.kept_bytes, b.id))::text
        else kernel.shorten(whole.content, e.kept_bytes, b.id)
      end || case when b.kind = 'tool_result' and r.detail ? 'changed' then format(
        '%s[%s]', case when right(whole.content, 1) not in ('', e'\n') then e'\n' end, r.detail ->> 'changed'
      ) else '' end,
      'author', b.author_id, 'speaker', e.speaker, 'parent', b.parent_id, 'call', b.model_call_id,
      'detail', coalesce(r.detail, '{}'), 'image', attached.image
    ) order by e.ordinal), '[]')
    from unnest(entries) e
    cross join lateral (
      select * from kernel.revision r where (r.context_id, r.version) = (e.context_id, e.version) offset 0
    ) r
    cross join lateral (select * from kernel.block b where b.id = r.block_id offset 0) b
    left join lateral (
      select * from kernel.describe_attachment(
        coalesce(r.detail ->> 'image', r.detail ->> 'hash'),
        case when r.detail ? 'image_refused' then 'refused' else e.attachment end
      )
      where b.object_id is not null or r.detail ? 'image' offset 0
    ) attached on true
    cross join lateral (
      select concat_ws(e'\n', (select y.content from kernel.body y where y.id = r.body_id), attached.text) offset 0
    ) whole (content)
  );
end $$;

comment on function kernel.describe_entries is
  'Entries with the revisions that they name, as a request is built from them.';
