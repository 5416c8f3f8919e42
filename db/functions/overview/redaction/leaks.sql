create or replace function kernel.leaks(secret text)
returns table (block_id bigint, content text)
language plpgsql stable
as $$
declare
  spelt text[] := kernel.spellings(secret);
begin
  return query
  select r.block_id, y.content
  from kernel.body y join kernel.revision r on r.body_id = y.id where kernel.holds_any(y.content, spelt)
  union
  select r.block_id, '' from kernel.revision r where kernel.holds_any(r.detail::text, spelt)
  union
  -- A stream begins in its block's first body, and may break anywhere, even within the secret.
  select streamed.block_id, whole.content
  from (
    select d.context_id, d.block_id, string_agg(d.text, '' order by d.version) as rest
    from kernel.delta d group by d.context_id, d.block_id
  ) streamed, lateral (
    select concat((
      select (select y.content from kernel.body y where y.id = r.body_id) from kernel.revision r
      where (r.block_id, r.context_id) = (streamed.block_id, streamed.context_id) order by r.version limit 1
    ), streamed.rest) as content
    offset 0
  ) whole
  where kernel.holds_any(whole.content, spelt);
end $$;

comment on function kernel.leaks is 'Each block that holds a secret or ever did, with each text of it that does.';
