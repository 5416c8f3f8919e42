create or replace function kj.embed_query(query text)
returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
  wanted bytea := sha256(convert_to(kernel.require_query(query), 'UTF8'));
begin
  perform kernel.caller();
  -- Or it could expire between this answer and the search.
  update kernel.question q set asked_at = kernel.now()
  where q.digest = wanted and q.asked_at < kernel.now() - interval '1 minute';
  if kernel.question_vector(query) is not null then
    return true;
  elsif (select embedder_id from kernel.meaning) is not null
    and not exists (select from kernel.question q where q.digest = wanted and q.text is not null) then
    insert into kernel.question (digest, text, asked_at) values (wanted, query, kernel.now())
    on conflict (digest) do update set text = excluded.text, asked_at = excluded.asked_at;
    perform pg_notify('kj_embed', '');
  end if;
  return false;
end $$;

comment on function kj.embed_query is
  'Ask a worker for a query''s vector, and say whether it has come. For some minutes after, kj.search uses it.';
