create or replace function kernel.refuse_name(name text)
returns void
language plpgsql
as $$
begin
  raise 'there is already a character %', to_json(name) using errcode = 'KJ104', hint = 'choose another name';
end $$;

comment on function kernel.refuse_name is 'Refuse a character''s name that is taken.';
