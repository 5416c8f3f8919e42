create or replace function kernel.measure_entries(entries kernel.entry[])
returns table (
  entry kernel.entry, block kernel.block, revision kernel.revision, text_bytes bigint, other_bytes bigint,
  image_bytes bigint, image_tokens bigint, uncopied text
)
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return query
  select e, b, r,
    least(
      coalesce((select octet_length(y.content) from kernel.body y where y.id = (r).body_id), 0)
        + coalesce(stored.text_bytes, 0),
      e.kept_bytes
    )::bigint,
    -- The JSON around it, a note in place of an image, and what a provider wants back, such as a signature.
    (
      75 + case when e.attachment is null then 0 else 200 end
        + case when (b).role = 'model' then coalesce(octet_length((r).detail::text), 0) else 0 end
        + coalesce(octet_length((r).detail ->> 'changed'), 0)
    )::bigint,
    stored.image_bytes, stored.image_tokens, stored.uncopied
  from unnest(entries) e
  cross join lateral (
    select r from kernel.revision r where (r.context_id, r.version) = (e.context_id, e.version) offset 0
  ) revised (r)
  cross join lateral (select b from kernel.block b where b.id = (r).block_id offset 0) owner (b)
  left join lateral (
    select octet_length(c.text) as text_bytes, case when c.hash is null then o.hash collate "default" end as uncopied,
      -- In base64, and at Claude's 750 pixels to a token.
      case when c.pixels is not null then coalesce(octet_length(c.image), o.size) * 4 / 3 end as image_bytes,
      case when c.pixels is not null then greatest(c.pixels / 750, 500)::bigint end as image_tokens
    from kernel.object o left join kernel.model_copy c on c.hash = o.hash
    where e.attachment = 'copy' and o.hash = kernel.attached_hash(r) offset 0
  ) stored on true;
end $$;

comment on function kernel.measure_entries is
  'What each entry adds to a request. Only `text_bytes` can be cut. `uncopied` is a stored object that cannot be '
  'measured until a worker has made its model copy.';
