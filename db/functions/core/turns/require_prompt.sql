create or replace function kernel.require_prompt(prompt text)
returns void
language plpgsql
as $$
begin
  if prompt is null or kernel.require_content(prompt) !~ '\S' then
    raise 'the prompt is empty' using errcode = 'KJ503', hint = 'say what the model should do';
  end if;
end $$;

comment on function kernel.require_prompt is 'Refuse a prompt that says nothing or is too long.';
