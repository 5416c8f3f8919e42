create or replace function kj_worker.token_id(token text)
returns integer
language plpgsql security definer set search_path = ''
as $$
begin
  perform kj_worker.act_with_token(token);
  return (select t.id from kernel.token t where t.digest = sha256(convert_to($1, 'utf8')));
end $$;

comment on function kj_worker.token_id is 'The id of a live token. Any other is refused.';
