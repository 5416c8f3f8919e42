create or replace function kj.say(context text, content text)
returns bigint
language plpgsql security definer set search_path = ''
as $$
begin
  return kernel.add_block(kernel.lock_context(context), kernel.actor(), 'user', 'text', content);
end $$;

comment on function kj.say is
  'Add a text block by the caller and return its id. Starts no turn; a live one will read it.';
